# Europarl v7 (Koehn 2005): French and English halves that are not parallel.
#   make [DATA=folder] [MONO_LINES=500000] [PARALLEL_LINES=] [TEST_SET=test|dev]
# DATA has mono, test, dev and parallel, each as .fr and .en. Without it they are cut from the
# public release.

include ../setup.mk

WORK = work
URL = https://www.statmt.org/europarl/v7
MONO_LINES = 500000
PARALLEL_LINES =
TEST_SET = test
SRC_LANG := fr
TGT_LANG := en

$(call plain,DATA MONO_LINES PARALLEL_LINES TEST_SET)

include ../own.mk
ifdef OWNED

RELEASE := $(DOWNLOAD)/europarl-v7.fr-en
CUT := $(WORK)/cut
given = $(if $(DATA),$(call source,$1),$(CUT)/$1)

SRC_TEXT := $(WORK)/text/raw.fr
TGT_TEXT := $(WORK)/text/raw.en
SRC_TEST := $(call given,$(TEST_SET).fr)
TGT_TEST := $(call given,$(TEST_SET).en)
SRC_PARALLEL := $(if $(PARALLEL_LINES),$(WORK)/text/parallel-raw.fr)
TGT_PARALLEL := $(if $(PARALLEL_LINES),$(WORK)/text/parallel-raw.en)

download: $(if $(DATA),,$(RELEASE).fr $(RELEASE).en)

$(DOWNLOAD)/fr-en.tgz: | $(INSTALL)
	$(UMT) download $(URL)/$(@F) -o $@
$(RELEASE).fr $(RELEASE).en: $(DOWNLOAD)/fr-en.tgz
	$(call unpack,)

# Each language takes a third of the lines. The last third has the pairs and the test sets, and
# no SEED changes it.
PART_fr := 1
PART_en := 2
PART_parallel := 1
PART_dev-pool := 2
PART_test-pool := 3

# $1 is a language, and $2 the other.
define text_of
$(CUT)/mono.$1: $(RELEASE).$1 $(RELEASE).$2
	$(UMT) split $$< --parallel-to $(RELEASE).$2 --part $(PART_$1) 3 -o $$@
$(CUT)/rest.$1: $(RELEASE).$1 $(RELEASE).$2
	$(UMT) split $$< --parallel-to $(RELEASE).$2 --part 3 3 -o $$@
$(CUT)/parallel.$1 $(CUT)/dev-pool.$1 $(CUT)/test-pool.$1: $(CUT)/%.$1: $(CUT)/rest.$1 $(CUT)/rest.$2
	$(UMT) split $$< --parallel-to $(CUT)/rest.$2 --part $$(PART_$$*) 3 -o $$@
$(CUT)/dev.$1 $(CUT)/test.$1: %.$1: %-pool.$1 %-pool.$2
	$(UMT) clean $$< --parallel-to $$(word 2,$$^) --sample 2000 -o $$@
$(WORK)/text/raw.$1: $(call dated,$(call given,mono.$1)) $(call settings,sample.$1,$(SEED) $(MONO_LINES) $(abspath $(DATA)))
	$(UMT) clean $(call given,mono.$1) --sample $(MONO_LINES) --seed $(SEED) -o $$@
$(WORK)/text/parallel-raw.$1: $(call dated,$(call given,parallel.$1) $(call given,parallel.$2)) \
    $(call settings,pairs.$1,$(SEED) $(PARALLEL_LINES) $(abspath $(DATA)))
	$(UMT) clean $(call given,parallel.$1) --parallel-to $(call given,parallel.$2) --sample $(PARALLEL_LINES) --seed $(SEED) -o $$@
endef
$(eval $(call text_of,fr,en))
$(eval $(call text_of,en,fr))

include ../common.mk

endif
