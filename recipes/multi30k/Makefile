# Multi30k image captions (Elliott et al. 2016, 2017), cut into halves that are not parallel.
#   make [PAIR=en-fr|en-de] [DATA=folder] [SYSTEM=best]

include ../setup.mk

PAIR = en-fr
WORK = work/$(PAIR)

$(call plain,PAIR)
ifeq ($(filter en-fr en-de fr-de,$(PAIR)),)
  $(error PAIR=$(PAIR) is unknown; use en-fr, en-de or fr-de)
endif
SRC_LANG := $(word 1,$(subst -, ,$(PAIR)))
TGT_LANG := $(word 2,$(subst -, ,$(PAIR)))

include ../own.mk
ifdef OWNED

include source.mk

SRC_TEXT := $(WORK)/text/raw.$(SRC_LANG)
TGT_TEXT := $(WORK)/text/raw.$(TGT_LANG)
SRC_TEST := $(call source,$(TEST_SET).$(SRC_LANG).gz)
TGT_TEST := $(call source,$(TEST_SET).$(TGT_LANG).gz)
PARALLEL := $(call source,train.$(SRC_LANG).gz) $(call source,train.$(TGT_LANG).gz)

download: $(PARALLEL) $(SRC_TEST) $(TGT_TEST)

$(SRC_TEXT) $(TGT_TEXT): $(call dated,$(PARALLEL)) $(call settings,split,$(SEED) $(abspath $(PARALLEL)))
$(SRC_TEXT):
	$(UMT) split $(word 1,$(PARALLEL)) --parallel-to $(word 2,$(PARALLEL)) --half first --seed $(SEED) -o $@
$(TGT_TEXT):
	$(UMT) split $(word 2,$(PARALLEL)) --parallel-to $(word 1,$(PARALLEL)) --half second --seed $(SEED) -o $@

include ../common.mk

endif
