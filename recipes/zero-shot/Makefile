# French and German from French-English and English-German pairs, and a text in each: Multi30k
# (Elliott et al. 2016, 2017) in four disjoint parts.
#   make [DATA=folder]   the best direct model, and the scores of the ways that need one network
#   make table           also the unsupervised SYSTEM, and a supervised ceiling

include ../setup.mk

WORK = work
SUBWORD_SIZE = 4000
BASELINE = zero-shot

include ../own.mk
ifdef OWNED

include ../multi30k/source.mk

DIRECT := zero-shot dual back-translation pivot-taught
ROWS := pivot $(DIRECT)
$(call plain,SYSTEM SEED THREADS SUBWORD_SIZE BASELINE)
ifeq ($(filter $(ROWS),$(BASELINE)),)
  $(error BASELINE=$(BASELINE) is unknown; use one of $(ROWS))
else ifneq ($(MINUTES),)
  $(error this recipe takes no MINUTES; leave it out)
endif

.PHONY: table
all: $(WORK)/report.html

$(WORK)/report.html: $(WORK)/model/card.txt $(WORK)/scores.json
	$(UMT) report $(WORK) -o $@

TEXT := $(WORK)/text
TRAINED := $(WORK)/trained
STAGE := $(WORK)/stages
HARDWARE := $(if $(THREADS),--threads $(THREADS)) --device $(DEVICE)
RUN := --seed $(SEED) $(HARDWARE)

# Text. Part 1 is the French-English pairs, 2 the English-German ones, 3 French and 4 German.

LANGUAGES := fr de en
captions = $(foreach language,$1,$(call source,train.$(language).gz))
CAPTIONS := $(call captions,$(LANGUAGES))
SPLIT_SETTINGS := $(call settings,split,$(SEED) $(abspath $(CAPTIONS)))
PARTS_fr := 1 3
PARTS_de := 2 4
PARTS_en := 1 2
CODES := $(TEXT)/joint.codes
# $(call seen,KIND,LANGUAGE): the files of all that the zero-shot rows see of a language.
seen = $(PARTS_$2:%=$(TEXT)/$1-%.$2)

# $1 is a language, and $2 a part.
define part_rules
$(TEXT)/raw-$2.$1: $(call dated,$(CAPTIONS)) $(SPLIT_SETTINGS)
	$(UMT) split $(call captions,$1) $(addprefix --parallel-to ,$(call captions,$(filter-out $1,$(LANGUAGES)))) --part $2 4 --seed $(SEED) -o $$@
$(TEXT)/tokens-$2.$1: $(TEXT)/raw-$2.$1
	$(UMT) tokenize --lang $1 --lowercase $$< -o $$@
$(TEXT)/part-$2.$1: $(TEXT)/tokens-$2.$1 $(CODES)
	$(UMT) bpe apply --model $(CODES) $$< -o $$@
endef

# $1 is a language. Its monolingual text takes in its side of the pairs.
define language_rules
$(TEXT)/raw.$1: $(call seen,raw,$1)
	cat $(call seen,raw,$1) $$(TO_TARGET)
$(TEXT)/cased.$1: $(TEXT)/raw.$1
	$(UMT) tokenize --lang $1 $$< -o $$@
$(TEXT)/truecaser.$1: $(TEXT)/cased.$1
	$(UMT) train-truecaser $$< -o $$@
$(TEXT)/train.$1: $(call seen,part,$1)
	$(UMT) hold-out --part train --add $$< --seed $(SEED) $$(word 2,$$^) -o $$@
$(TEXT)/held-out.$1: $(call seen,part,$1)
	$(UMT) hold-out --part held-out --seed $(SEED) $$(word 2,$$^) -o $$@
$(WORK)/lm/$1.arpa: $(TEXT)/train.$1 $(call settings,lm.$1,$(LM_OPTIONS))
	$(UMT) train-lm $(LM_OPTIONS) $$< -o $$@
endef

$(foreach language,$(LANGUAGES),$(eval $(call language_rules,$(language))) \
  $(foreach part,1 2 3 4,$(eval $(call part_rules,$(language),$(part)))))

TOKENS := $(foreach language,$(LANGUAGES),$(call seen,tokens,$(language)))

$(CODES): $(TOKENS) $(call settings,subwords,$(SUBWORD_SIZE))
	$(UMT) bpe learn --size $(SUBWORD_SIZE) $(TOKENS) -o $@

# Networks. Each goes on from the first.

# $(call corpus,PART,LANGUAGE,LANGUAGE)
corpus = --src $(TEXT)/part-$1.$2 --tgt $(TEXT)/part-$1.$3 --src-lang $2 --tgt-lang $3
PAIRS := $(call corpus,1,fr,en) $(call corpus,2,en,de)
TEXTS := --src $(TEXT)/train.fr --tgt $(TEXT)/train.de --src-lang fr --tgt-lang de \
  --src-held-out $(TEXT)/held-out.fr --tgt-held-out $(TEXT)/held-out.de
files = $(filter $(WORK)/%,$1)
KNOWN := --vocabulary fr $(TEXT)/part-3.fr --vocabulary de $(TEXT)/part-4.de
START := $(TRAINED)/zero-shot
LMS := --src-lm $(WORK)/lm/fr.arpa --tgt-lm $(WORK)/lm/de.arpa

$(START)/model.json: $(call files,$(PAIRS) $(KNOWN)) $(call settings,train,$(TRAIN_OPTIONS))
	$(LAUNCHER) $(UMT) train $(PAIRS) $(KNOWN) --preset few-pairs $(RUN) $(TRAIN_OPTIONS) -o $(@D)

$(TRAINED)/dual/model.json: $(START)/model.json $(call files,$(TEXTS) $(LMS)) $(call settings,dual,$(DUAL_OPTIONS))
	$(LAUNCHER) $(UMT) train-dual $(TEXTS) --model $(START) $(LMS) $(RUN) $(DUAL_OPTIONS) -o $(@D)

$(TRAINED)/back-translation/model.json: $(START)/model.json $(call files,$(TEXTS)) \
    $(call settings,backtranslate,$(BACKTRANSLATE_OPTIONS))
	$(LAUNCHER) $(UMT) backtranslate $(TEXTS) --model $(START) --preset refine $(RUN) $(BACKTRANSLATE_OPTIONS) -o $(@D)

$(TRAINED)/pivot-taught/model.json: $(START)/model.json $(call files,$(TEXTS)) $(call settings,taught,$(TAUGHT_OPTIONS))
	$(LAUNCHER) $(UMT) backtranslate $(TEXTS) --model $(START) --teacher $(START) --via en --preset pivot-taught $(RUN) $(TAUGHT_OPTIONS) -o $(@D)

# The ceiling has the translations of the two monolingual parts, which no other row sees.
CEILING := $(call corpus,3,fr,de) $(call corpus,4,fr,de)

$(TRAINED)/supervised/model.json: $(call files,$(CEILING)) $(call settings,ceiling,$(TRAIN_OPTIONS))
	$(LAUNCHER) $(UMT) train $(CEILING) --preset few-pairs $(RUN) $(TRAIN_OPTIONS) -o $(@D)

# Each row as a model for raw text, and the best of the direct ones.

TRUECASERS := --src-truecaser $(TEXT)/truecaser.fr --tgt-truecaser $(TEXT)/truecaser.de
ENGLISH := --truecaser en $(TEXT)/truecaser.en

$(patsubst %,$(STAGE)/%/model.json,$(DIRECT) supervised): $(STAGE)/%/model.json: \
    $(TRAINED)/%/model.json $(call files,$(TRUECASERS) $(ENGLISH))
	$(UMT) bundle $(<D) --src-lang fr --tgt-lang de --lowercase $(TRUECASERS) $(if $(filter zero-shot,$*),$(ENGLISH)) --src-subwords $(CODES) --tgt-subwords $(CODES) -o $(@D)

$(WORK)/model/model.json: $(DIRECT:%=$(STAGE)/%/model.json)
	$(UMT) select $(DIRECT:%=$(STAGE)/%) $(TEXTS) $(HARDWARE) -o $(@D)

# That recipe knows best what it has left to do. Under make -n, its texts may not exist yet.
$(WORK)/unsupervised/model/model.json: $(TEXT)/raw.fr $(TEXT)/raw.de FORCE
	test ! -e $< || $(MAKE) -C ../custom WORK=$(abspath $(WORK))/unsupervised DATA= SENTENCES=lines SRC_LANG=fr TGT_LANG=de SRC_TEXT=$(abspath $(word 1,$^)) TGT_TEXT=$(abspath $(word 2,$^))

# Scores. Nothing above reads the test set.

test = $(call source,$(TEST_SET).$1.gz)
TEST_SETTINGS := $(call settings,test,$(abspath $(call test,fr)))
download: $(CAPTIONS) $(foreach language,$(LANGUAGES),$(call test,$(language)))
BASELINE_SETTINGS := $(call settings,baseline,$(BASELINE))

# $1 is a row, $2 its model, $3 and $4 the languages, and $5 more options.
define test_rules
$(WORK)/test/$1/$3-$4.txt: $2/model.json $(call dated,$(call test,$3)) $(TEST_SETTINGS)
	$(UMT) translate --model $2 --from $3 --to $4 $5 $(HARDWARE) $(call test,$3) -o $$@
$(WORK)/test/$1/$3-$4.json: $(WORK)/test/$1/$3-$4.txt $(WORK)/test/$(BASELINE)/$3-$4.txt \
    $(call dated,$(call test,$4) $(call test,en)) $(BASELINE_SETTINGS)
	$(UMT) evaluate --hyp $$< --baseline $(WORK)/test/$(BASELINE)/$3-$4.txt --ref $(call test,$4) --lang $4 --other-language $(call test,$3) --other-language $(call test,en) --json -o $$@
endef
both_ways = $(eval $(call test_rules,$1,$2,fr,de,$3)) $(eval $(call test_rules,$1,$2,de,fr,$3))
scores_of = $(foreach row,$1,$(WORK)/test/$(row)/fr-de.json $(WORK)/test/$(row)/de-fr.json)

$(foreach row,$(DIRECT) supervised,$(call both_ways,$(row),$(STAGE)/$(row)))
$(call both_ways,pivot,$(STAGE)/zero-shot,--via en)
$(call both_ways,final,$(WORK)/model)
$(call both_ways,unsupervised,$(WORK)/unsupervised/model)

$(WORK)/scores.json: $(call scores_of,$(ROWS) final) $(WORK)/model/card.json
	$(UMT) scores $(call scores_of,$(ROWS) final) --model $(WORK)/model -o $@

$(WORK)/model/card.json: $(call scores_of,final)
	$(UMT) card $(@D) $(addprefix --scores ,$(call scores_of,final)) --json -o $@

$(WORK)/model/card.txt: $(WORK)/model/card.json
	$(UMT) card $(@D) -o $@

$(WORK)/table.json: $(WORK)/scores.json $(call scores_of,unsupervised supervised)
	$(UMT) scores $(filter-out FORCE,$^) -o $@

scores: all
	@$(UMT) scores $(WORK)/scores.json

table: all $(WORK)/table.json
	$(UMT) report $(WORK) -o $(WORK)/report.html
	@$(UMT) scores $(WORK)/table.json

$(STALE): FORCE

endif
