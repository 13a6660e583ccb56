# One run owns WORK at a time. A recipe sets WORK, includes this, and has its rules under
# `ifdef OWNED`. The make that the user starts only calls `umt own`, which takes the lock and runs
# make again. GIVEN may name the user's files, which no rule may then replace.

$(call plain,WORK)
$(if $(WORK),,$(error WORK is empty; name a folder))

# These change no stage, so they need no lock.
LETTERS := $(filter-out --% -I% -O%,$(filter -%,$(MFLAGS)))
LOOKING := $(findstring n,$(LETTERS))$(findstring q,$(LETTERS))$(if $(filter-out report,$(or $(MAKECMDGOALS),all)),,report)
OWNED := $(or $(LOOKING),$(filter $(WORK),$(UMT_OWNER)))

ifdef OWNED
  # Dates cannot say whether a file has changed, so umt compares contents.
  CHANGES := $(if $(INSTALL),,$(if $(wildcard $(UMT_JOURNAL) $(WORK)/.umt),$(shell $(UMT) stale $(WORK))))
  STALE := $(patsubst stale:%,$(WORK)/%,$(filter stale:%,$(CHANGES)))
  TRACKED := $(patsubst tracked:%,%,$(filter tracked:%,$(CHANGES)))

  # Of what there is so far, so it waits for nothing.
  report: | $(INSTALL)
	$(UMT) report $(WORK) -o $(WORK)/report.html
else
  # Two stages run side by side, unless THREADS or -j says otherwise.
  JOBS = $(if $(filter 1,$(THREADS))$(filter -j% --jobserver%,$(MFLAGS)),,-j2)
  .PHONY: own $(MAKECMDGOALS)
  $(sort all $(MAKECMDGOALS)): own ; @:
  own: | $(INSTALL)
	@$(UMT) own $(WORK) $(GIVEN:%=--input %) -- $(MAKE) --no-print-directory $(JOBS) \
	  -f $(firstword $(MAKEFILE_LIST)) UMT_OWNER=$(WORK) $(MAKECMDGOALS)
endif

# $(call dated,FILES): as prerequisites, less the user's files that umt knows by their content.
dated = $(foreach file,$1,$(if $(filter $(TRACKED),$(abspath $(file))),,$(file)))
