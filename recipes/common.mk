# From raw text to a model and its scores. A recipe includes setup.mk and own.mk, and sets
#   SRC_LANG, TGT_LANG   the two labels
#   SRC_TEXT, TGT_TEXT   raw training text
#   SRC_TEST, TGT_TEST   a parallel test set, if there is one
#   SRC_REF, TGT_REF     its references, if they are other files
#   SRC_PARALLEL, TGT_PARALLEL, DICTIONARY   raw sentence pairs and word pairs, if there are any
#   ENCODINGS            --encoding for each of those files that is not UTF-8
#   TIDY                 yes, if the raw text may be hard-wrapped or hold boilerplate
# Each rule is one umt call, and ends with its target. docs/recipes.md lists the variables.

# A paper's system treats text, and searches, as that paper does.
PAPER := $(filter lample artetxe,$(SYSTEM))
SUBWORDS = $(if $(PAPER),none,auto)
SUBWORD_SIZE = $(if $(filter artetxe,$(SYSTEM)),50000,8000)
LOWERCASE := $(if $(filter artetxe,$(SYSTEM)),,--lowercase)
MODEL_BEAM := $(or $(if $(filter lample,$(SYSTEM)),1),$(if $(filter artetxe,$(SYSTEM)),12),5)
PHRASE_BEAM := 20
BEAM =

$(call plain,SRC_LANG TGT_LANG SYSTEM SEED MINUTES THREADS SUBWORDS SUBWORD_SIZE BEAM SIZE TEACHER SENTENCES)
ifeq ($(filter paper small auto,$(SIZE)),)
  $(error SIZE=$(SIZE) is unknown; use paper, small or auto)
else ifeq ($(filter induced aligned,$(TEACHER)),)
  $(error TEACHER=$(TEACHER) is unknown; use induced or aligned)
else ifeq ($(filter lines split,$(SENTENCES)),)
  $(error SENTENCES=$(SENTENCES) is unknown; use lines or split)
endif
ifeq ($(SRC_LANG),$(TGT_LANG))
  $(error SRC_LANG and TGT_LANG are the same; give two different labels)
endif

FORWARD := $(SRC_LANG)-$(TGT_LANG)
BACKWARD := $(TGT_LANG)-$(SRC_LANG)
TEXT := $(WORK)/text
PLAN := $(WORK)/plan.toml
CORES := $(if $(THREADS),--threads $(THREADS))
HARDWARE := $(CORES) --device $(DEVICE)
LANGUAGES := --src-lang $(SRC_LANG) --tgt-lang $(TGT_LANG)
CORPORA := $(TEXT)/train.$(SRC_LANG) $(TEXT)/train.$(TGT_LANG)
HELD_OUT := $(TEXT)/held-out.$(SRC_LANG) $(TEXT)/held-out.$(TGT_LANG)
TOKENS := --src $(word 1,$(CORPORA)) --tgt $(word 2,$(CORPORA))
TEXTS := $(TOKENS) $(LANGUAGES) --src-held-out $(word 1,$(HELD_OUT)) --tgt-held-out $(word 2,$(HELD_OUT))
ARPA := $(WORK)/lm/$(SRC_LANG).arpa $(WORK)/lm/$(TGT_LANG).arpa
LMS := --src-lm $(word 1,$(ARPA)) --tgt-lm $(word 2,$(ARPA))
SEGMENTED := $(if $(filter none,$(SUBWORDS)),tokens,segmented)
PAIRS := $(if $(SRC_PARALLEL),$(addprefix $(TEXT)/parallel-$(SEGMENTED).,$(SRC_LANG) $(TGT_LANG)))
WITH_PAIRS := $(if $(PAIRS),--src-parallel $(word 1,$(PAIRS)) --tgt-parallel $(word 2,$(PAIRS)))
WITH_KNOWN := $(WITH_PAIRS) $(DICTIONARY:%=--dictionary % $(ENCODINGS))

# Each of Lample's rounds is a stage, so make must know how many the options ask for.
OPTION_WORDS := $(subst --set=,,$(subst ',,$(subst ",,$(BACKTRANSLATE_OPTIONS))))
ROUNDS := $(lastword 3 $(patsubst rounds=%,%,$(filter rounds=%,$(OPTION_WORDS))))
ITERATIONS := $(if $(filter lample,$(SYSTEM)),$(addprefix iteration-,$(shell seq $(ROUNDS))))
STAGES_word := word
STAGES_lample := iteration-0 $(ITERATIONS)
STAGES_artetxe := word artetxe
STAGES_phrase := word word-lm phrase
STAGES_best := $(STAGES_phrase) network reranked
STAGES := $(STAGES_$(SYSTEM))
ifeq ($(STAGES),)
  $(error SYSTEM=$(SYSTEM) is unknown; use word, phrase, lample, artetxe or best)
endif

CHECKED := $(WORK)/check.json
$(WORK)/report.html: $(CHECKED) $(WORK)/model/model.json $(if $(SRC_TEST),$(WORK)/scores.json)
	$(UMT) report $(WORK) $(CORES) -o $@

RESULTS := $(WORK)/report.html
ifeq ($(MINUTES),)
  all: $(RESULTS)
else ifeq ($(filter phrase best,$(SYSTEM)),)
  $(error MINUTES needs SYSTEM=phrase or SYSTEM=best)
else ifdef PLANNED
  all: $(RESULTS)
  ifeq ($(shell grep -s '^.backtranslate' $(PLAN)),)
    STAGES := $(STAGES_phrase)
  endif
else
  # The plan says whether a network fits in the time, so the rest is a second make.
  all: $(PLAN) ; @$(MAKE) --no-print-directory PLANNED=yes
endif

# Text. $1 is a language, $2 its raw text, and $3 its side of the parallel text.

SUBWORD_SETTINGS := $(call settings,subwords,$(SUBWORDS) $(SUBWORD_SIZE))
SEED_SETTINGS := $(call settings,seed,$(SEED))
CASE_SETTINGS := $(call settings,case,$(LOWERCASE))
truecaser = $(if $(LOWERCASE),,$(TEXT)/truecaser.$1)
SPLITTING := $(if $(filter split,$(SENTENCES)),--sentences)
tokenize = $(UMT) tokenize --lang $1 $(CORES) $(or $(LOWERCASE),--truecaser $(call truecaser,$1))

define text_rules
$(TEXT)/parallel-tokens.$1 $(TEXT)/train.$1: $(call settings,parallel.$1,$(abspath $3) $(ENCODINGS))
$(TEXT)/$(if $(TIDY),tidy,cased).$1: $(call dated,$2) $(call settings,text.$1,$(abspath $2) $(SPLITTING) $(ENCODINGS))
$(TEXT)/tidy.$1:
	$(UMT) tidy $(if $(SPLITTING),,--keep-lines) $(ENCODINGS) $2 -o $$@
$(TEXT)/cased.$1: $(if $(TIDY),$(TEXT)/tidy.$1 $(WORK)/settings/text.$1)
	$(UMT) tokenize --lang $1 $(CORES) $(SPLITTING) $(if $(TIDY),$$<,$(ENCODINGS) $2) -o $$@
$(TEXT)/truecaser.$1: $(TEXT)/cased.$1
	$(UMT) train-truecaser $(CORES) $$< -o $$@
$(TEXT)/tokens.$1: $(TEXT)/cased.$1 $(CASE_SETTINGS) $(call truecaser,$1)
	$(call tokenize,$1) --tokens $$< -o $$@
$(TEXT)/parallel-tokens.$1: $(call dated,$3) $(CASE_SETTINGS) $(call truecaser,$1)
	$(call tokenize,$1) $(ENCODINGS) $3 -o $$@
$(TEXT)/subwords.$1: $(TEXT)/tokens.$1 $(SUBWORD_SETTINGS)
	$(UMT) bpe learn --method $(SUBWORDS) --size $(SUBWORD_SIZE) $(CORES) $$< -o $$@
$(TEXT)/segmented.$1 $(TEXT)/parallel-segmented.$1: %segmented.$1: %tokens.$1 $(TEXT)/subwords.$1
	$(UMT) bpe apply --model $(TEXT)/subwords.$1 $(CORES) $$< -o $$@
$(TEXT)/train.$1: $(TEXT)/$(SEGMENTED).$1 $(filter %.$1,$(PAIRS)) $(SUBWORD_SETTINGS) $(SEED_SETTINGS)
	$(UMT) hold-out --part train $(if $3,--add $(filter %.$1,$(PAIRS))) --seed $(SEED) $$< -o $$@
$(TEXT)/held-out.$1: $(TEXT)/$(SEGMENTED).$1 $(SUBWORD_SETTINGS) $(SEED_SETTINGS)
	$(UMT) hold-out --part held-out --seed $(SEED) $$< -o $$@
$(WORK)/lm/$1.arpa: $(TEXT)/train.$1 $(call settings,lm.$1,$(LM_OPTIONS))
	$(UMT) train-lm $(LM_OPTIONS) $$< -o $$@
$(WORK)/vectors/$1.vec: $(TEXT)/train.$1 $(call settings,embed.$1,$(EMBED_OPTIONS))
	$(UMT) embed --seed $(SEED) $(EMBED_OPTIONS) $$< -o $$@
endef
$(eval $(call text_rules,$(SRC_LANG),$(SRC_TEXT),$(SRC_PARALLEL)))
$(eval $(call text_rules,$(TGT_LANG),$(TGT_TEXT),$(TGT_PARALLEL)))

# This only warns. What follows waits for it, but does not depend on it.
UNCUT := $(foreach kind,tokens $(if $(PAIRS),parallel-tokens),$(TEXT)/$(kind).$(SRC_LANG) $(TEXT)/$(kind).$(TGT_LANG))
TESTS := $(SRC_TEST) $(TGT_TEST)
$(CHECKED): $(CORPORA) $(call dated,$(TESTS)) $(call settings,check,$(abspath $(TESTS)))
	$(UMT) check $(TOKENS) $(LANGUAGES) $(TESTS:%=--test %) $(UNCUT:%=--training %) $(ENCODINGS) $(CORES) -o $@

# Words.

INDUCED := $(WORK)/induced/report.json
ALIGNED := $(WORK)/aligned/report.json

$(INDUCED): $(CORPORA) $(call dated,$(DICTIONARY)) $(call settings,induce,$(abspath $(DICTIONARY)) $(ENCODINGS) $(INDUCE_OPTIONS)) | $(CHECKED)
	$(UMT) induce $(TOKENS) $(WITH_KNOWN) --keep-going $(CORES) $(INDUCE_OPTIONS) -o $(@D)

$(ALIGNED): $(WORK)/vectors/$(SRC_LANG).vec $(WORK)/vectors/$(TGT_LANG).vec $(INDUCED) \
    $(call settings,align,$(ALIGN_OPTIONS))
	$(UMT) align --src $(word 1,$^) --tgt $(word 2,$^) --dictionary $(WORK)/induced/src-tgt.tsv --seed $(SEED) --keep-going $(CORES) $(ALIGN_OPTIONS) -o $(@D)

# A stage's verdict is a rule of its own, so that a failure stops every make and loses no work.
# A poor first lexicon stops only a system that has no train-phrase to mend it. The verdict
# rests on the monolingual text, so with parallel text it only warns.

GOING_ON := $(if $(KEEP_GOING)$(PAIRS),--keep-going)
VERDICT := $(UMT) verdict $(GOING_ON)
VERDICT_SETTINGS := $(call settings,verdict,$(GOING_ON))
PASSED := $(WORK)/verdicts/$(if $(filter phrase,$(STAGES)),phrase,induced).json

$(WORK)/verdicts/induced.json: $(INDUCED) $(VERDICT_SETTINGS)
	$(VERDICT) $(<D) -o $@

$(WORK)/verdicts/phrase.json: $(WORK)/trained/phrase/model.json $(VERDICT_SETTINGS)
	$(VERDICT) $(<D) -o $@

# Sentences. These models read and write tokens.

TRAINED := $(WORK)/trained
# Only a budget makes the phrase system's share depend on whether a network follows.
PLAN_OPTIONS := $(if $(MINUTES),--minutes $(MINUTES) $(if $(filter phrase,$(SYSTEM)),--no-network))

$(PLAN): $(CORPORA) $(HELD_OUT) $(call settings,plan,$(PLAN_OPTIONS))
	$(UMT) plan $(TEXTS) $(HARDWARE) $(PLAN_OPTIONS) -o $@

$(TRAINED)/phrase/model.json: $(INDUCED) $(ARPA) $(PLAN) $(call settings,phrase,$(PHRASE_OPTIONS))
	$(UMT) train-phrase $(TEXTS) $(WITH_KNOWN) --lexicon $(<D) $(LMS) --plan $(PLAN) --seed $(SEED) --keep-going $(CORES) $(PHRASE_OPTIONS) -o $(@D)

$(TRAINED)/network/model.json: $(TRAINED)/phrase/model.json $(call settings,network,$(NETWORK_OPTIONS)) | $(PASSED)
	$(LAUNCHER) $(UMT) backtranslate $(TEXTS) $(WITH_PAIRS) --teacher $(<D) --preset lexical --plan $(PLAN) --seed $(SEED) $(HARDWARE) $(NETWORK_OPTIONS) -o $(@D)

$(TRAINED)/reranked/model.json: $(TRAINED)/network/model.json $(call settings,rerank,$(RERANK_OPTIONS))
	$(UMT) train-reranker $(TEXTS) --phrase $(<D)/teacher --neural $(<D) $(HARDWARE) $(RERANK_OPTIONS) -o $(@D)

PAPER_OPTIONS := --size $(SIZE) $(BACKTRANSLATE_OPTIONS)
STARTS_lample := --vectors $(WORK)/aligned --teacher $(WORK)/$(TEACHER) --set rounds=$(ROUNDS) --set keep_rounds=true
STARTS_artetxe := --vectors $(WORK)/aligned

$(foreach paper,lample artetxe,$(eval $(TRAINED)/$(paper)/model.json: $(call settings,$(paper),$(TEACHER) $(PAPER_OPTIONS))))
$(TRAINED)/lample/model.json $(TRAINED)/artetxe/model.json: $(TRAINED)/%/model.json: $(ALIGNED) $(HELD_OUT) | $(PASSED)
	$(LAUNCHER) $(UMT) backtranslate $(TEXTS) $(WITH_PAIRS) --preset $* $(STARTS_$*) --seed $(SEED) $(HARDWARE) $(PAPER_OPTIONS) -o $(@D)

# Each stage as a model for raw text, and the best of them.

STAGE := $(WORK)/stages
TRUECASERS := $(TEXT)/truecaser.$(SRC_LANG) $(TEXT)/truecaser.$(TGT_LANG)
BUNDLE = $(UMT) bundle $(LANGUAGES) $(LOWERCASE) --beam $(if $(filter phrase,$*),$(PHRASE_BEAM),$(MODEL_BEAM)) \
  --src-truecaser $(word 1,$(TRUECASERS)) --tgt-truecaser $(word 2,$(TRUECASERS)) \
  $(if $(filter none,$(SUBWORDS)),,--src-subwords $(TEXT)/subwords.$(SRC_LANG) --tgt-subwords $(TEXT)/subwords.$(TGT_LANG))

$(STAGE)/word/model.json: $(INDUCED) $(TRUECASERS)
	$(BUNDLE) $(<D) -o $(@D)

$(STAGE)/iteration-0/model.json: $(WORK)/$(TEACHER)/report.json $(TRUECASERS) $(call settings,teacher,$(TEACHER))
	$(BUNDLE) $(<D) -o $(@D)

$(STAGE)/iteration-%/model.json: $(TRAINED)/lample/model.json $(TRUECASERS)
	$(BUNDLE) $(<D)/rounds/$* -o $(@D)

$(STAGE)/word-lm/model.json: $(INDUCED) $(TRUECASERS) $(ARPA)
	$(BUNDLE) $(LMS) $(<D) -o $(@D)

$(patsubst %,$(STAGE)/%/model.json,phrase network reranked lample artetxe): $(STAGE)/%/model.json: \
    $(TRAINED)/%/model.json $(TRUECASERS)
	$(BUNDLE) $(<D) -o $(@D)

# A paper's system is a baseline, so no other stage takes its place.
CANDIDATES := $(addprefix $(STAGE)/,$(or $(PAPER),$(STAGES)))

$(WORK)/model/model.json: $(CANDIDATES:%=%/model.json) $(HELD_OUT) $(call settings,select,$(notdir $(CANDIDATES))) | $(PASSED)
	$(UMT) select $(CANDIDATES) $(TEXTS) $(HARDWARE) -o $(@D)

# Scores. Nothing above reads the test set. $1 is a stage, $2 its model, $3 and $4 the
# languages, and $5 and $6 the source and the reference.

define test_rules
$(WORK)/test/$1/$3-$4.txt: $2/model.json $(call dated,$5) $(TEST_SETTINGS)
	$(UMT) translate --model $2 --from $3 --to $4 $(BEAM:%=--beam %) $(HARDWARE) $(ENCODINGS) $5 -o $$@
$(WORK)/test/$1/$3-$4.json: $(WORK)/test/$1/$3-$4.txt $(call dated,$6)
	$(UMT) evaluate --hyp $$< --ref $6 --lang $4 $(ENCODINGS) $(SCORE_OPTIONS) --json -o $$@
endef
both_ways = $(eval $(call test_rules,$1,$2,$(SRC_LANG),$(TGT_LANG),$(SRC_TEST),$(or $(TGT_REF),$(TGT_TEST)))) \
            $(eval $(call test_rules,$1,$2,$(TGT_LANG),$(SRC_LANG),$(TGT_TEST),$(or $(SRC_REF),$(SRC_TEST))))

ifneq ($(SRC_TEST),)
  TEST_SETTINGS := $(call settings,test,$(abspath $(SRC_TEST) $(TGT_TEST)) $(ENCODINGS) $(BEAM))
  SCORES := $(foreach stage,$(STAGES) final,$(WORK)/test/$(stage)/$(FORWARD).json $(WORK)/test/$(stage)/$(BACKWARD).json)
  $(foreach stage,$(STAGES),$(call both_ways,$(stage),$(STAGE)/$(stage)))
  $(call both_ways,final,$(WORK)/model)

  SAMPLES := $(UMT) samples --source $(TGT_TEST) --ref $(SRC_TEST) $(ENCODINGS) $(STAGES:%=$(WORK)/test/%/$(BACKWARD).txt)

  $(WORK)/scores.json: $(SCORES)
	$(SAMPLES)
	$(UMT) scores $(SCORES) -o $@

  scores: all
	@$(SAMPLES)
	@$(UMT) scores $(WORK)/scores.json
else
  scores: ; $(error there is no test set, so there are no scores; give SRC_TEST= and TGT_TEST=)
endif

$(STALE): FORCE
