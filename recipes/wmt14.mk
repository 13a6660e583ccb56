# News Crawl and newstest, for English and SRC_LANG. Each recipe's README has the variables.

TGT_LANG := en
WORK = work
URL = https://www.statmt.org
YEARS = 2007 2008 2009 2010 2011 2012 2013
MONO_LINES = $(or $(call preset,news_lines),2000000)
PARALLEL_LINES =
TEST_SET = newstest2014
SIZE = paper
TEACHER = aligned
SCORE_OPTIONS := --cased

$(call plain,DATA MONO_LINES PARALLEL_LINES TEST_SET)
$(call one_of,TEST_SET,newstest2013 newstest2014)

include $(RECIPES)/own.mk
ifdef OWNED

# $(call test,src|ref,LANGUAGE). In 2013, each language's source is also its reference.
test = $(call source,$(if $(filter %2014,$(TEST_SET)),newstest2014-$(SRC_LANG)en-$1,newstest2013-src).$2.sgm)
news = $(foreach year,$(YEARS),$(call source,news.$(year).$1.shuffled.gz))
commentary = $(if $(PARALLEL_LINES),$(call source,news-commentary-v9.$(SRC_LANG)-en.$1))

SRC_TEXT := $(WORK)/text/raw.$(SRC_LANG)
TGT_TEXT := $(WORK)/text/raw.en
SRC_TEST := $(call test,src,$(SRC_LANG))
TGT_TEST := $(call test,src,en)
SRC_REF := $(call test,ref,$(SRC_LANG))
TGT_REF := $(call test,ref,en)
SRC_PARALLEL := $(if $(PARALLEL_LINES),$(WORK)/text/parallel-raw.$(SRC_LANG))
TGT_PARALLEL := $(if $(PARALLEL_LINES),$(WORK)/text/parallel-raw.en)
COMMENTARY := $(call commentary,$(SRC_LANG)) $(call commentary,en)

download: $(call news,$(SRC_LANG)) $(call news,en) $(COMMENTARY) $(SRC_TEST) $(TGT_TEST) $(SRC_REF) $(TGT_REF)

$(DOWNLOAD)/news.%.shuffled.gz: | $(INSTALL)
	$(UMT) download $(URL)/wmt14/training-monolingual-news-crawl/$(@F) -o $@
$(DOWNLOAD)/test-full.tgz $(DOWNLOAD)/training-parallel-nc-v9.tgz: | $(INSTALL)
	$(UMT) download $(URL)/wmt14/$(@F) -o $@
$(DOWNLOAD)/test.tgz: | $(INSTALL)
	$(UMT) download $(URL)/wmt13/$(@F) -o $@
$(DOWNLOAD)/newstest2014-%: $(DOWNLOAD)/test-full.tgz
	$(call unpack,test-full/)
$(DOWNLOAD)/newstest2013-%: $(DOWNLOAD)/test.tgz
	$(call unpack,test/)
$(DOWNLOAD)/news-commentary-%: $(DOWNLOAD)/training-parallel-nc-v9.tgz
	$(call unpack,training/)

# $1 is a language, and $2 the other.
define sample_rules
$(WORK)/text/raw.$1: $(call dated,$(call news,$1)) $(call settings,sample.$1,$(SEED) $(MONO_LINES) $(abspath $(call news,$1)))
	$(UMT) clean $(call news,$1) --sample $(MONO_LINES) --seed $(SEED) -o $$@
$(WORK)/text/parallel-raw.$1: $(call dated,$(COMMENTARY)) $(call settings,pairs.$1,$(SEED) $(PARALLEL_LINES) $(abspath $(COMMENTARY)))
	$(UMT) clean $(call commentary,$1) --parallel-to $(call commentary,$2) --sample $(PARALLEL_LINES) --seed $(SEED) -o $$@
endef
$(eval $(call sample_rules,$(SRC_LANG),en))
$(eval $(call sample_rules,en,$(SRC_LANG)))

include $(RECIPES)/common.mk

endif
