# The trainers, each stage as a model for raw text, and the best of those.
# presets/$(SYSTEM).toml says what differs between the systems:
#   stages        that are trained and scored. ITERATIONS stands for one in each round
#   candidates    from which the model is selected
#   verdict       the stage whose failure stops the recipe: induced or phrase
#   case          lowercase or truecase
#   subwords, subword_size, news_lines   defaults of SUBWORDS, SUBWORD_SIZE and WMT's MONO_LINES
#   beam, phrase_beam, pretrained_beam   of the stages' models, and of those two stages'
#   plan          options of umt plan under a time budget

TRAINED := $(WORK)/trained
STAGE := $(WORK)/stages
PLAN := $(WORK)/plan.toml

# Each of Lample's rounds is a stage, so make must know how many the options ask for.
OPTION_WORDS := $(subst --set=,,$(subst ',,$(subst ",,$(BACKTRANSLATE_OPTIONS))))
ROUNDS := $(lastword 3 $(patsubst rounds=%,%,$(filter rounds=%,$(OPTION_WORDS))))
STAGES := $(call preset,stages)
ifneq ($(filter ITERATIONS,$(STAGES)),)
  STAGES := $(subst ITERATIONS,$(addprefix iteration-,$(shell seq $(ROUNDS))),$(STAGES))
endif

# With an encoder, that takes the place of the small network and the re-ranker.
encoded = $(if $(ENCODER),$(patsubst reranked,pretrained,$(filter-out network,$1)),$1)
NETWORKS := $(filter network reranked pretrained,$(call encoded,$(STAGES)))

# A time budget may leave no room for a network. Nor does a small one that starts from nothing
# pass a teacher whose verdict was not good, so it is then trained only if its options ask for it.
NO_TIME := $(if $(and $(PLANNED),$(MINUTES)),$(if $(shell grep -sE '^.(backtranslate|pretrained)' $(PLAN)),,yes))
NEEDS_GOOD := $(if $(ENCODER)$(PAIRED)$(NETWORK_OPTIONS),,$(NETWORKS))
NO_GAIN := $(if $(NEEDS_GOOD),$(shell grep -sE '"verdict": "(weak|failed)"' $(WORK)/verdicts/phrase.json))
UNPLANNED := $(if $(NO_TIME)$(NO_GAIN),$(NETWORKS))
STAGES := $(filter-out $(UNPLANNED),$(call encoded,$(STAGES)))
CANDIDATES := $(addprefix $(STAGE)/,$(filter-out $(UNPLANNED),$(call encoded,$(call preset,candidates))))

# Verdicts. Each is a rule of its own, so that a failure stops every make and loses no work. It
# rests on the monolingual text, so with parallel text it only warns.

LENIENT := $(if $(KEEP_GOING)$(PAIRED),--keep-going)
# Answers may rescue a failed stage, so with those only the model's own verdict decides.
GOING_ON := $(if $(ANSWERS),--keep-going,$(LENIENT))
VERDICT_SETTINGS := $(call settings,verdict,$(LENIENT))
PASSED := $(WORK)/verdicts/$(call preset,verdict).json

$(WORK)/verdicts/induced.json: $(INDUCED) $(VERDICT_SETTINGS)
	$(UMT) verdict $(GOING_ON) $(<D) -o $@

$(WORK)/verdicts/phrase.json: $(TRAINED)/phrase/model.json $(VERDICT_SETTINGS)
	$(UMT) verdict $(GOING_ON) $(<D) -o $@

# It comes last, so that a model which has failed still has its scores and its report.
$(WORK)/verdicts/model.json: $(WORK)/model/model.json $(VERDICT_SETTINGS) | $(WORK)/report.html
	$(UMT) verdict $(LENIENT) $(<D) -o $@

# The default's trainers. Their models read and write tokens.

ARPA := $(WORK)/lm/$(SRC_LANG).arpa $(WORK)/lm/$(TGT_LANG).arpa
LMS := $(call each_side,-lm,$(ARPA))
PLAN_OPTIONS := $(if $(MINUTES),--minutes $(MINUTES) $(call preset,plan))
PLAN_OPTIONS += $(if $(MINUTES)$(NETWORKS),$(ENCODER:%=--pretrained %))

$(call settings_of_both,lm,$(LM_OPTIONS))
$(ARPA): $(WORK)/lm/%.arpa: $(TEXT)/train.% $(WORK)/settings/lm.%
	$(UMT) train-lm $(LM_OPTIONS) $< -o $@

$(PLAN): $(CORPORA) $(HELD_OUT) $(call settings,plan,$(PLAN_OPTIONS))
	$(UMT) plan $(TEXTS) $(HARDWARE) $(PLAN_OPTIONS) -o $@

# The plan refuses an encoder that cannot become a translator, before any time is spent on it.
ifneq ($(filter pretrained,$(NETWORKS)),)
$(ENCODED): | $(PLAN)
endif

$(TRAINED)/phrase/model.json: $(INDUCED) $(ARPA) $(PLAN) $(call settings,phrase,$(PHRASE_OPTIONS))
	$(UMT) train-phrase $(TEXTS) $(WITH_KNOWN) $(WITH_ENCODED) --lexicon $(<D) $(LMS) --plan $(PLAN) --seed $(SEED) --keep-going $(CORES) $(PHRASE_OPTIONS) -o $(@D)

$(TRAINED)/network/model.json: $(TRAINED)/phrase/model.json $(call settings,network,$(NETWORK_OPTIONS)) | $(PASSED)
	$(LAUNCHER) $(UMT) backtranslate $(TEXTS) $(WITH_PAIRS) $(WITH_ENCODED) --teacher $(<D) --preset lexical --plan $(PLAN) --seed $(SEED) $(HARDWARE) $(NETWORK_OPTIONS) -o $(@D)

$(TRAINED)/reranked/model.json: $(TRAINED)/network/model.json $(call settings,rerank,$(RERANK_OPTIONS))
	$(UMT) train-reranker $(TEXTS) --phrase $(<D)/teacher --neural $(<D) $(HARDWARE) $(RERANK_OPTIONS) -o $(@D)

$(TRAINED)/pretrained/model.json: $(STAGE)/phrase/model.json $(WORDS) $(HELD_OUT_WORDS) $(PLAN) $(call settings,pretrained,$(ENCODER) $(NETWORK_OPTIONS)) | $(PASSED)
	$(LAUNCHER) $(UMT) backtranslate $(call each_side,,$(WORDS)) $(LANGUAGES) $(call each_side,-held-out,$(HELD_OUT_WORDS)) $(call each_side,-parallel,$(PAIRED_WORDS)) --pretrained $(ENCODER) --teacher $(<D) --plan $(PLAN) --seed $(SEED) $(HARDWARE) $(NETWORK_OPTIONS) -o $(@D)

# The papers' trainers.

PAPER_OPTIONS := --size $(SIZE) $(BACKTRANSLATE_OPTIONS)
# Frozen embeddings cannot mend themselves, and on a small text those of induce are the better.
FROZEN := $(WORK)/$(if $(filter paper,$(SIZE))$(ENCODER),aligned,$(TEACHER))
BACKTRANSLATE := $(LAUNCHER) $(UMT) backtranslate $(TEXTS) $(WITH_PAIRS) --seed $(SEED) $(HARDWARE)

$(TRAINED)/lample/model.json: $(ALIGNED) $(HELD_OUT) $(call settings,lample,$(TEACHER) $(PAPER_OPTIONS)) | $(PASSED)
	$(BACKTRANSLATE) --vectors $(WORK)/aligned --preset lample --teacher $(WORK)/$(TEACHER) --set rounds=$(ROUNDS) --set keep_rounds=true $(PAPER_OPTIONS) -o $(@D)

$(TRAINED)/artetxe/model.json: $(FROZEN)/report.json $(HELD_OUT) $(call settings,artetxe,$(notdir $(FROZEN)) $(PAPER_OPTIONS)) | $(PASSED)
	$(BACKTRANSLATE) --vectors $(FROZEN) --preset artetxe $(PAPER_OPTIONS) -o $(@D)

# Each stage as a model for raw text.

BUNDLE := $(UMT) bundle $(LANGUAGES) $(LOWERCASE) $(call each_side,-truecaser,$(TRUECASERS)) $(call each_side,-subwords,$(SUBWORD_MODELS))
WITH_BEAM := --beam $(call preset,beam)

$(STAGE)/word/model.json: $(INDUCED) $(TRUECASERS)
	$(BUNDLE) $(WITH_BEAM) $(<D) -o $(@D)

$(STAGE)/word-lm/model.json: $(INDUCED) $(TRUECASERS) $(ARPA)
	$(BUNDLE) $(WITH_BEAM) $(LMS) $(<D) -o $(@D)

$(STAGE)/phrase/model.json: $(TRAINED)/phrase/model.json $(TRUECASERS)
	$(BUNDLE) $(addprefix --beam ,$(call preset,phrase_beam)) $(<D) -o $(@D)

$(STAGE)/iteration-0/model.json: $(WORK)/$(TEACHER)/report.json $(TRUECASERS) $(call settings,teacher,$(TEACHER))
	$(BUNDLE) $(WITH_BEAM) $(<D) -o $(@D)

$(STAGE)/iteration-%/model.json: $(TRAINED)/lample/model.json $(TRUECASERS)
	$(BUNDLE) $(WITH_BEAM) $(<D)/rounds/$* -o $(@D)

NETWORK_STAGES := $(patsubst %,$(STAGE)/%/model.json,network reranked lample artetxe)
$(NETWORK_STAGES): $(STAGE)/%/model.json: $(TRAINED)/%/model.json $(TRUECASERS)
	$(BUNDLE) $(WITH_BEAM) $(<D) -o $(@D)

$(STAGE)/pretrained/model.json: $(TRAINED)/pretrained/model.json $(TRUECASERS)
	$(UMT) bundle $(LANGUAGES) $(call each_side,-truecaser,$(TRUECASERS)) --beam $(call preset,pretrained_beam) $(<D) -o $(@D)

UNTAUGHT := $(if $(IS_TEACHABLE),$(if $(filter untaught,$(CHANGES)),FORCE))

$(WORK)/model/model.json: $(CANDIDATES:%=%/model.json) $(HELD_OUT) $(call settings,select,$(notdir $(CANDIDATES))) $(UNTAUGHT) | $(PASSED)
	$(UMT) select $(CANDIDATES) $(TEXTS) $(ANSWERS:%=--answers %) $(HARDWARE) -o $(@D)
