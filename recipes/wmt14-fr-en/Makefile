# WMT14 French and English, from News Crawl. See README.md.

include ../setup.mk

SRC_LANG := fr

include ../wmt14.mk
