# The first lexicon: from counts, and for the papers' systems also from word vectors.

INDUCED := $(WORK)/induced/report.json
ALIGNED := $(WORK)/aligned/report.json
VECTORS := $(WORK)/vectors/$(SRC_LANG).vec $(WORK)/vectors/$(TGT_LANG).vec
WITH_KNOWN := $(WITH_PAIRS) $(DICTIONARY:%=--dictionary % $(ENCODINGS) $(call each_side,-subwords,$(SUBWORD_MODELS)))

# A pretrained encoder's vectors. Its folder is named by its full path, and a hub's model as it is.
ENCODER := $(if $(PRETRAINED),$(or $(abspath $(call found,$(PRETRAINED))),$(PRETRAINED)))
ENCODED := $(if $(ENCODER),$(WORK)/encoded/$(SRC_LANG).vec $(WORK)/encoded/$(TGT_LANG).vec)
WITH_ENCODED := $(call each_side,-vectors,$(ENCODED))

ifneq ($(ENCODER),)
$(call settings_of_both,encode,$(ENCODER) $(ENCODE_OPTIONS))
$(ENCODED): $(WORK)/encoded/%.vec: $(TEXT)/train.% $(WORK)/settings/encode.% $(wildcard $(ENCODER)/*.safetensors)
	$(UMT) embed --pretrained $(ENCODER) $(HARDWARE) $(ENCODE_OPTIONS) $< -o $@

# An encoder keeps all cores busy, and two at once make each other many times slower.
$(lastword $(ENCODED)): | $(firstword $(ENCODED))
endif

$(INDUCED): $(CORPORA) $(ENCODED) $(call dated,$(DICTIONARY)) \
    $(call settings,induce,$(abspath $(DICTIONARY)) $(ENCODINGS) $(INDUCE_OPTIONS) $(ENCODER)) | $(CHECKED)
	$(UMT) induce $(TOKENS) $(LANGUAGES) $(WITH_KNOWN) $(WITH_ENCODED) --keep-going $(CORES) $(INDUCE_OPTIONS) -o $(@D)

$(call settings_of_both,embed,$(EMBED_OPTIONS))
$(VECTORS): $(WORK)/vectors/%.vec: $(TEXT)/train.% $(WORK)/settings/embed.%
	$(UMT) embed --seed $(SEED) $(EMBED_OPTIONS) $< -o $@

$(ALIGNED): $(or $(ENCODED),$(VECTORS)) $(INDUCED) $(call settings,align,$(ALIGN_OPTIONS))
	$(UMT) align $(call each_side,,$(or $(ENCODED),$(VECTORS))) --dictionary $(WORK)/induced/src-tgt.tsv --seed $(SEED) --keep-going $(CORES) $(ALIGN_OPTIONS) -o $(@D)
