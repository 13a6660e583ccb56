# From raw text to the tokens that the trainers read, and the warnings about them.

TEXT := $(WORK)/text
CORPORA := $(call both,$(TEXT)/train)
HELD_OUT := $(call both,$(TEXT)/held-out)
TRUECASERS := $(call both,$(TEXT)/truecaser)
SUBWORD_MODELS := $(if $(filter none,$(SUBWORDS)),,$(call both,$(TEXT)/subwords))
SEGMENTED := $(if $(SUBWORD_MODELS),segmented,tokens)
GIVEN_PAIRS := $(strip $(PAIRS) $(SRC_PARALLEL) $(TGT_PARALLEL))
RAW_PAIRS := $(if $(GIVEN_PAIRS),$(call both,$(TEXT)/pairs))
PAIRED := $(if $(RAW_PAIRS),$(call both,$(TEXT)/parallel-$(SEGMENTED)))

# Whole words in their usual case, for a pretrained encoder that learns to translate.
WORDS := $(call both,$(TEXT)/words-train)
HELD_OUT_WORDS := $(call both,$(TEXT)/words-held-out)
PAIRED_WORDS := $(if $(RAW_PAIRS),$(call both,$(TEXT)/parallel-words))

# The options that name those files.
TOKENS := $(call each_side,,$(CORPORA))
TEXTS := $(TOKENS) $(LANGUAGES) $(call each_side,-held-out,$(HELD_OUT))
WITH_PAIRS := $(call each_side,-parallel,$(PAIRED))

# Lines of the test set that the text has too. They are left out of training.
TESTS := $(SRC_TEST) $(TGT_TEST)
LEAKED := $(TEXT)/leaked.txt

LOWERCASE := $(addprefix --,$(filter lowercase,$(call preset,case)))
SPLITTING := $(if $(filter split,$(SENTENCES)),--sentences)
SUBWORD_SETTINGS := $(call settings,subwords,$(SUBWORDS) $(SUBWORD_SIZE))
SEED_SETTINGS := $(call settings,seed,$(SEED))
CASE_SETTINGS := $(call settings,case,$(LOWERCASE))
# A text may be files and folders. A folder's listing shows that a file came or went.
folders = $(patsubst %/.,%,$(wildcard $(addsuffix /.,$1)))
plain_files = $(filter-out $(call folders,$1),$1)
listing = $(if $(call folders,$1),$(shell find $(addsuffix /,$(call folders,$1)) -name '.*' -prune -o -print | LC_ALL=C sort | cksum))
# $1 is a language. Its tokens are lower-cased, or else truecased.
truecaser = $(if $(LOWERCASE),,$(TEXT)/truecaser.$1)
tokenize = $(UMT) tokenize --lang $1 $(CORES) --without $(LEAKED) $(or $(LOWERCASE),--truecaser $(call truecaser,$1))

# $1 is a language, $2 its raw text, $3 its side of the parallel text, and $4 the other language.
define text_rules
$(TEXT)/parallel-tokens.$1 $(TEXT)/parallel-words.$1 $(TEXT)/train.$1 $(TEXT)/words-train.$1: $(call settings,parallel.$1,$(abspath $(GIVEN_PAIRS)) $(ENCODINGS))
$(TEXT)/$(if $(TIDY),tidy,cased).$1: $(call dated,$(call plain_files,$2)) $(call settings,text.$1,$(abspath $2) $(SPLITTING) $(ENCODINGS) $(FIELD) $(call listing,$2))
# Only its content counts, so that a test set with no leak trains nothing again.
$(TEXT)/tokens.$1 $(TEXT)/parallel-tokens.$1 $(TEXT)/words.$1 $(TEXT)/parallel-words.$1: | $(LEAKED)

ifdef TIDY
$(TEXT)/tidy.$1:
	$(UMT) tidy --lang $1 $(if $(SPLITTING),,--keep-lines) $(FIELD:%=--field %) $(ENCODINGS) $2 -o $$@

$(TEXT)/unsifted.$1: $(TEXT)/tidy.$1 $(WORK)/settings/text.$1
	$(UMT) tokenize --lang $1 $(CORES) --anonymize $(SPLITTING) $$< -o $$@

$(TEXT)/cased.$1: $(TEXT)/unsifted.$1 $(TEXT)/unsifted.$4
	$(UMT) sift $$< --other $(TEXT)/unsifted.$4 -o $$@
else
$(TEXT)/cased.$1:
	$(UMT) tokenize --lang $1 $(CORES) --anonymize $(SPLITTING) $(ENCODINGS) $2 -o $$@
endif

$(TEXT)/truecaser.$1: $(TEXT)/cased.$1
	$(UMT) train-truecaser $(CORES) $$< -o $$@

$(TEXT)/tokens.$1: $(TEXT)/cased.$1 $(CASE_SETTINGS) $(call truecaser,$1)
	$(call tokenize,$1) --tokens $$< -o $$@

$(TEXT)/parallel-tokens.$1: $3 $(CASE_SETTINGS) $(call truecaser,$1)
	$(call tokenize,$1) --anonymize $3 -o $$@

$(TEXT)/subwords.$1: $(TEXT)/tokens.$1 $(TEXT)/tokens.$4 $(SUBWORD_SETTINGS)
	$(UMT) bpe learn --method $(SUBWORDS) --size $(SUBWORD_SIZE) --other $(TEXT)/tokens.$4 $(CORES) $$< -o $$@

$(TEXT)/segmented.$1 $(TEXT)/parallel-segmented.$1: %segmented.$1: %tokens.$1 $(TEXT)/subwords.$1
	$(UMT) bpe apply --model $(TEXT)/subwords.$1 $(CORES) $$< -o $$@

$(TEXT)/train.$1: $(TEXT)/$(SEGMENTED).$1 $(filter %.$1,$(PAIRED)) $(SUBWORD_SETTINGS) $(SEED_SETTINGS)
	$(UMT) hold-out --part train $(if $3,--add $(filter %.$1,$(PAIRED))) --seed $(SEED) $$< -o $$@

$(TEXT)/held-out.$1: $(TEXT)/$(SEGMENTED).$1 $(SUBWORD_SETTINGS) $(SEED_SETTINGS)
	$(UMT) hold-out --part held-out --seed $(SEED) $$< -o $$@

$(TEXT)/words.$1: $(TEXT)/cased.$1 $(TEXT)/truecaser.$1
	$(UMT) tokenize --lang $1 $(CORES) --without $(LEAKED) --truecaser $(TEXT)/truecaser.$1 --tokens $$< -o $$@

$(TEXT)/parallel-words.$1: $3 $(TEXT)/truecaser.$1
	$(UMT) tokenize --lang $1 $(CORES) --without $(LEAKED) --truecaser $(TEXT)/truecaser.$1 --anonymize $3 -o $$@

$(TEXT)/words-train.$1: $(TEXT)/words.$1 $(filter %.$1,$(PAIRED_WORDS)) $(SEED_SETTINGS)
	$(UMT) hold-out --part train $(if $3,--add $(TEXT)/parallel-words.$1) --seed $(SEED) $$< -o $$@

$(TEXT)/words-held-out.$1: $(TEXT)/words.$1 $(SEED_SETTINGS)
	$(UMT) hold-out --part held-out --seed $(SEED) $$< -o $$@
endef
# A language with no text of its own has its side of the pairs for one.
$(eval $(call text_rules,$(SRC_LANG),$(or $(SRC_TEXT),$(firstword $(RAW_PAIRS))),$(firstword $(RAW_PAIRS)),$(TGT_LANG)))
$(eval $(call text_rules,$(TGT_LANG),$(or $(TGT_TEXT),$(lastword $(RAW_PAIRS))),$(lastword $(RAW_PAIRS)),$(SRC_LANG)))

ifneq ($(RAW_PAIRS),)
# The texts show which way round a table with no titles is.
GUIDES := $(if $(and $(PAIRS),$(SRC_TEXT),$(TGT_TEXT),$(TIDY)),$(call both,$(TEXT)/tidy))
$(RAW_PAIRS): $(TEXT)/pairs.%: $(call dated,$(call plain_files,$(GIVEN_PAIRS))) $(GUIDES) \
    $(call settings,pairs,$(abspath $(GIVEN_PAIRS)) $(ENCODINGS) $(call listing,$(GIVEN_PAIRS)))
	$(UMT) pairs $(PAIRS) $(call each_side,-parallel,$(strip $(SRC_PARALLEL) $(TGT_PARALLEL))) $(call each_side,,$(GUIDES)) $(LANGUAGES) $(ENCODINGS) --side $* -o $@
endif

SOUGHT := $(if $(KEEP_LEAKS),,$(TESTS))
LEAKY := $(call both,$(TEXT)/cased) $(RAW_PAIRS)

$(LEAKED): $(call dated,$(LEAKY) $(SOUGHT)) $(call settings,leaks,$(abspath $(SOUGHT) $(GIVEN_PAIRS)))
	$(UMT) leaks $(LEAKY) $(SOUGHT:%=--test %) $(ENCODINGS) $(CORES) -o $@

# A speaker's answers, for the systems that can learn them.
IS_TEACHABLE := $(filter phrase,$(call preset,stages))
ANSWERS := $(if $(IS_TEACHABLE),$(wildcard $(WORK)/answers.tsv))

# This only warns. What follows waits for it, but does not depend on it.
CHECKED := $(WORK)/check.json
UNCUT := $(call both,$(TEXT)/tokens) $(if $(PAIRED),$(call both,$(TEXT)/parallel-tokens)) $(ANSWERS)

$(CHECKED): $(CORPORA) $(LEAKED) $(call dated,$(TESTS)) $(call settings,check,$(abspath $(TESTS)) $(notdir $(ANSWERS)))
	$(UMT) check $(TOKENS) $(LANGUAGES) $(TESTS:%=--test %) $(UNCUT:%=--training %) --left-out $(LEAKED) $(ENCODINGS) $(CORES) -o $@
