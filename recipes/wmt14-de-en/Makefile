# WMT14 German and English, from News Crawl. See README.md.

SRC_LANG = de

include ../wmt14.mk
