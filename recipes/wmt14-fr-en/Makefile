# WMT14 French and English, from News Crawl. See README.md.

SRC_LANG = fr

include ../wmt14.mk
