# Multi30k image captions (Elliott et al. 2016, 2017), cut into halves that are not parallel.
#   make [PAIR=en-fr|en-de] [DATA=folder] [SYSTEM=best]
# The stages that fetch and cut them are in umtkit/pipeline/corpora.py.

RECIPE = multi30k
PAIR = en-fr
WORK = work/$(PAIR)
TEST_SET = test_2016_flickr
SENTENCES = lines

include ../rules.mk
