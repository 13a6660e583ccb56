# Every recipe sets RECIPE, WORK and its own variables, and then includes this file.
#
# The pipeline is defined once, in umtkit/pipeline/stages.py. `umt run --rules` writes it as plain
# rules, one umt call each, for the stages that are stale. `make -n` prints those calls.

ROOT := $(dir $(lastword $(MAKEFILE_LIST)))..

# The checkout's own umt, else one on the PATH, else one that is installed now.
ifeq ($(origin UMT),undefined)
  UMT := $(or $(wildcard $(ROOT)/.venv/bin/umt),$(if $(shell command -v umt 2>/dev/null),umt))
  ifeq ($(UMT),)
    UMT := $(shell make -C $(ROOT) install >&2)$(ROOT)/.venv/bin/umt
  endif
endif

# Each stage adds itself to the folder's ledger, and to its journal.
export UMT_WORK = $(WORK)
export UMT_JOURNAL = $(WORK)/journal.jsonl

# Two stages run side by side, unless THREADS or -j says otherwise.
ifeq ($(filter 1,$(THREADS))$(filter -j% --jobserver%,$(MFLAGS)),)
  MAKEFLAGS += -j2
endif

# The environment's SYSTEM or DEVICE is as a rule meant for another program, so it is not passed on.
NAMES := $(foreach name,$(.VARIABLES),$(if $(filter file command,$(origin $(name))),$(name))) \
  $(filter PWD MFLAGS MAKECMDGOALS UMT DATA PAIRS DICTIONARY SRC_% TGT_% %_OPTIONS,$(.VARIABLES))
# A dollar sign in a path that the user gave is part of that path.
value_of = $(if $(filter file,$(origin $1))$(filter %_OPTIONS LAUNCHER MFLAGS,$1),$($1),$(value $1))
ASK := $(UMT) run --rules $(RECIPE) $(foreach name,$(NAMES),'$(name)=$(subst ','\'',$(call value_of,$(name)))')

# A rule uses this where only the stages before it can show whether it is stale.
command_of = $(shell $(ASK) rule=$1)

define line_end


endef

.PHONY: all scores report
all:

ifneq ($(MAKECMDGOALS),report)
  RULES := $(shell $(ASK) make_pid=$$PPID)
  $(eval $(subst $(shell printf '\037'),$(line_end),$(or $(RULES),$(error the recipe cannot start))))
endif

scores: all
	@if test -f $(WORK)/samples.txt; then cat $(WORK)/samples.txt; fi
	@$(UMT) scores $(WORK)/scores.json

# This shows what there is so far, also while another run owns the folder.
report:
	$(UMT) report $(WORK)/ -o $(WORK)/report.html
