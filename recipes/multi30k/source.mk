# The files of Multi30k, for $(call source,NAME.gz).

TEST_SET = test_2016_flickr
URL = https://raw.githubusercontent.com/multi30k/dataset/a3d2e0d26b56f3846f66a952536ffed4e401d05a/data/task1/raw

$(call plain,DATA TEST_SET)

$(DOWNLOAD)/%.gz: | $(INSTALL)
	$(UMT) download $(URL)/$(@F) --sha256 $(word 1,$(shell grep ' $(@F)$$' $(RECIPES)/multi30k/SHA256SUMS)) -o $@
