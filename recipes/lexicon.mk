# The first lexicon: from counts, and for the papers' systems also from word vectors.

INDUCED := $(WORK)/induced/report.json
ALIGNED := $(WORK)/aligned/report.json
VECTORS := $(WORK)/vectors/$(SRC_LANG).vec $(WORK)/vectors/$(TGT_LANG).vec
WITH_KNOWN := $(WITH_PAIRS) $(DICTIONARY:%=--dictionary % $(ENCODINGS))

$(INDUCED): $(CORPORA) $(call dated,$(DICTIONARY)) \
    $(call settings,induce,$(abspath $(DICTIONARY)) $(ENCODINGS) $(INDUCE_OPTIONS)) | $(CHECKED)
	$(UMT) induce $(TOKENS) $(WITH_KNOWN) --keep-going $(CORES) $(INDUCE_OPTIONS) -o $(@D)

$(call settings_of_both,embed,$(EMBED_OPTIONS))
$(VECTORS): $(WORK)/vectors/%.vec: $(TEXT)/train.% $(WORK)/settings/embed.%
	$(UMT) embed --seed $(SEED) $(EMBED_OPTIONS) $< -o $@

$(ALIGNED): $(VECTORS) $(INDUCED) $(call settings,align,$(ALIGN_OPTIONS))
	$(UMT) align $(call each_side,,$(VECTORS)) --dictionary $(WORK)/induced/src-tgt.tsv --seed $(SEED) --keep-going $(CORES) $(ALIGN_OPTIONS) -o $(@D)
