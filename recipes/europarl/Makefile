# Europarl v7 (Koehn 2005): French and English halves that are not parallel.
#   make [DATA=folder] [MONO_LINES=500000] [PARALLEL_LINES=] [TEST_SET=test|dev]
# DATA has mono, test, dev and parallel, each as .fr and .en. Without it they are cut from the
# public release, by the stages in umtkit/pipeline/corpora.py.

RECIPE = europarl
WORK = work
URL = https://www.statmt.org/europarl/v7
MONO_LINES = 500000
TEST_SET = test
SENTENCES = lines

include ../rules.mk
