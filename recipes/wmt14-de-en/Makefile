# WMT14 German and English, from News Crawl. See README.md.

include ../setup.mk

SRC_LANG := de

include ../wmt14.mk
