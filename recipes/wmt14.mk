# News Crawl and newstest, for English and SRC_LANG. Each recipe's README has the variables, and
# the stages that fetch the text are in umtkit/pipeline/corpora.py.

RECIPE = wmt14
WORK = work
URL = https://www.statmt.org
YEARS = 2007 2008 2009 2010 2011 2012 2013
TEST_SET = newstest2014
SENTENCES = lines
SIZE = paper
TEACHER = aligned
SCORE_OPTIONS = --cased

include ../rules.mk
