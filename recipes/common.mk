# From raw text to a model and its scores. A recipe includes setup.mk and own.mk, and sets
#   SRC_LANG, TGT_LANG   the two labels
#   SRC_TEXT, TGT_TEXT   raw training text
#   SRC_TEST, TGT_TEST   a parallel test set, if there is one
#   SRC_REF, TGT_REF     its references, if they are other files
#   PAIRS, SRC_PARALLEL, TGT_PARALLEL   raw sentence pairs, in one file or in two, if there are any
#   DICTIONARY           word pairs, if there are any
#   ENCODINGS            --encoding for each of those files that is not UTF-8
#   TIDY                 yes, if the raw text may be hard-wrapped, or hold boilerplate or foreign lines
# Each rule is one umt call, and ends with its target. docs/recipes.md lists the variables.

SUBWORDS := $(call preset,subwords)
SUBWORD_SIZE := $(call preset,subword_size)
BEAM =

$(call plain,SRC_LANG TGT_LANG SEED MINUTES THREADS SUBWORDS SUBWORD_SIZE BEAM SIZE TEACHER SENTENCES PRETRAINED)
$(call one_of,SIZE,paper small auto)
$(call one_of,TEACHER,induced aligned)
$(call one_of,SENTENCES,lines split)
ifeq ($(SRC_LANG),$(TGT_LANG))
  $(error SRC_LANG and TGT_LANG are the same; give two different labels)
endif

CORES := $(if $(THREADS),--threads $(THREADS))
HARDWARE := $(CORES) --device $(DEVICE)
LANGUAGES := --src-lang $(SRC_LANG) --tgt-lang $(TGT_LANG)
# $(call both,STEM): a file for each language.
both = $1.$(SRC_LANG) $1.$(TGT_LANG)
# $(call each_side,OPTION,FILES): as in --src-lm A --tgt-lm B.
each_side = $(if $2,--src$1 $(word 1,$2) --tgt$1 $(word 2,$2))
# $(call settings_of_both,STAGE,TEXT): the rules for settings/STAGE.LANGUAGE.
settings_of_both = $(foreach name,$(call both,$1),$(if $(call settings,$(name),$2),))

include $(RECIPES)/text.mk
include $(RECIPES)/lexicon.mk
include $(RECIPES)/systems.mk
include $(RECIPES)/scores.mk

# Other leaks make the text stale, which only a later make sees.
SEARCHING := $(if $(LOOKING)$(SEARCHED),,$(wildcard $(LEAKED)))
# The plan and the verdict may say that no network is to be trained, so the rest is a later make too.
DECIDING := $(if $(PLANNED),,$(if $(MINUTES),$(PLAN)) $(if $(LOOKING),,$(if $(NEEDS_GOOD),$(PASSED))))

ifneq ($(if $(filter phrase,$(STAGES)),,$(MINUTES)),)
  $(error MINUTES needs SYSTEM=phrase or SYSTEM=best)
else ifneq ($(SEARCHING),)
  all: $(SEARCHING) ; @$(MAKE) --no-print-directory -f $(firstword $(MAKEFILE_LIST)) SEARCHED=yes
else ifneq ($(strip $(DECIDING)),)
  all: $(DECIDING) ; @$(MAKE) --no-print-directory -f $(firstword $(MAKEFILE_LIST)) SEARCHED=yes PLANNED=yes
else
  all: $(WORK)/report.html $(WORK)/verdicts/model.json
endif

$(STALE): FORCE
