# French and German from French-English and English-German pairs, and a text in each: Multi30k
# (Elliott et al. 2016, 2017) in four disjoint parts. The stages are in umtkit/pipeline/zero_shot.py.
#   make [DATA=folder]   the best direct model, and the scores of the ways that need one network
#   make table           also the unsupervised SYSTEM, and a supervised ceiling

RECIPE = zero-shot
WORK = work
TEST_SET = test_2016_flickr
SENTENCES = lines
SUBWORD_SIZE = 4000
BASELINE = zero-shot

include ../rules.mk

.PHONY: table
table: all
	@$(UMT) scores $(WORK)/table.json
