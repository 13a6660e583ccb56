# The scores, the model's card and the report.
# Nothing else reads the test set, but to look for leaks.

FORWARD := $(SRC_LANG)-$(TGT_LANG)
BACKWARD := $(TGT_LANG)-$(SRC_LANG)

# An encoder takes minutes for a test set, so the chosen model's translations may be its stage's.
# $(call slow_twin,STAGE,DIRECTION) is the file that has them.
slow_twin = $(if $(filter final,$1),$(patsubst %,$(WORK)/test/%/$2.txt,$(filter pretrained,$(STAGES))))

# $1 is a stage, $2 its model, $3 and $4 the languages, and $5 and $6 the source and the reference.
define test_rules
$(WORK)/test/$1/$3-$4.txt: $2/model.json $(call dated,$5) $(TEST_SETTINGS) $(call slow_twin,$1,$3-$4)
	$(UMT) translate --model $2$(if $(call slow_twin,$1,$3-$4), --translated $(STAGE)/pretrained $(call slow_twin,$1,$3-$4)) --from $3 --to $4 --format text $(BEAM:%=--beam %) $(HARDWARE) $(ENCODINGS) $5 -o $$@

$(WORK)/test/$1/$3-$4.json: $(WORK)/test/$1/$3-$4.txt $(call dated,$6)
	$(UMT) evaluate --hyp $$< --ref $6 --lang $4 $(ENCODINGS) $(SCORE_OPTIONS) --json -o $$@
endef

# The same for a translator that merely copies its source.
define copying_rules
$(WORK)/$1/$3-$4.json: $(call dated,$5 $6) $(TEST_SETTINGS)
	$(UMT) evaluate --hyp $5 --ref $6 --lang $4 $(ENCODINGS) $(SCORE_OPTIONS) --json -o $$@
endef

# $(call both_ways,RULES,STAGE,MODEL)
both_ways = $(eval $(call $1,$2,$3,$(SRC_LANG),$(TGT_LANG),$(SRC_TEST),$(or $(TGT_REF),$(TGT_TEST)))) \
            $(eval $(call $1,$2,$3,$(TGT_LANG),$(SRC_LANG),$(TGT_TEST),$(or $(SRC_REF),$(SRC_TEST))))

FINAL :=
COPYING :=
ifneq ($(SRC_TEST),)
  TEST_SETTINGS := $(call settings,test,$(abspath $(SRC_TEST) $(TGT_TEST)) $(ENCODINGS) $(BEAM))
  SCORES := $(foreach stage,$(STAGES) final,$(WORK)/test/$(stage)/$(FORWARD).json $(WORK)/test/$(stage)/$(BACKWARD).json)
  SAMPLES := $(UMT) samples --source $(TGT_TEST) --ref $(SRC_TEST) $(ENCODINGS) $(STAGES:%=$(WORK)/test/%/$(BACKWARD).txt)
  $(foreach stage,$(STAGES),$(call both_ways,test_rules,$(stage),$(STAGE)/$(stage)))
  $(call both_ways,test_rules,final,$(WORK)/model)
  $(call both_ways,copying_rules,copying)
  # As in lexicon.mk, an encoder runs alone.
  $(TRAINED)/pretrained/model.json: | $(filter-out $(WORK)/test/pretrained/% $(WORK)/test/final/%,$(SCORES))
  $(WORK)/test/pretrained/$(FORWARD).txt: | $(WORK)/model/model.json
  $(WORK)/test/pretrained/$(BACKWARD).txt: | $(WORK)/test/pretrained/$(FORWARD).txt
  FINAL := $(filter $(WORK)/test/final/%,$(SCORES))
  COPYING := $(WORK)/copying/$(FORWARD).json $(WORK)/copying/$(BACKWARD).json

  $(WORK)/scores.json: $(SCORES) $(WORK)/model/card.json
	$(SAMPLES)
	$(UMT) scores $(SCORES) --model $(WORK)/model -o $@

  scores: all
	@$(SAMPLES)
	@$(UMT) scores $(WORK)/scores.json
else
  scores: ; $(error there is no test set, so there are no scores; give SRC_TEST= and TGT_TEST=)
endif

$(WORK)/model/card.json: $(WORK)/model/model.json $(FINAL) $(COPYING) $(CHECKED) $(call settings,card,$(notdir $(FINAL)))
	$(UMT) card $(@D) $(FINAL:%=--scores %) $(COPYING:%=--copying %) --check $(CHECKED) --json -o $@

$(WORK)/model/card.txt: $(WORK)/model/card.json
	$(UMT) card $(@D) -o $@

$(WORK)/report.html: $(CHECKED) $(WORK)/model/card.txt $(if $(SRC_TEST),$(WORK)/scores.json)
	$(UMT) report $(WORK) $(CORES) -o $@
