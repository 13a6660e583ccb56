# What a recipe needs before its own rules: the variables that all take, and a few functions.

RECIPES := $(patsubst %/,%,$(dir $(lastword $(MAKEFILE_LIST))))
ROOT := $(RECIPES)/..
INSTALL :=
FIELD :=
SYSTEM = best
SEED = 1
MINUTES =
THREADS =
KEEP_GOING =
KEEP_LEAKS =
PRETRAINED =
DEVICE = auto
LAUNCHER =
SIZE = auto
TEACHER = induced
SENTENCES = lines

.DEFAULT_GOAL := all
.SUFFIXES:
.PHONY: all download scores report FORCE
FORCE:

export UMT_WORK = $(WORK)
export UMT_JOURNAL = $(WORK)/journal.jsonl

# The checkout's own umt, else one on the PATH, else one that is installed first.
# The redirection makes make use a shell, since `command` need not be a program.
ifeq ($(origin UMT),undefined)
  UMT := $(ROOT)/.venv/bin/umt
  ifeq ($(wildcard $(UMT)),)
    ifneq ($(shell command -v umt 2>/dev/null),)
      UMT := umt
    else
      INSTALL := $(UMT)
      $(INSTALL): ; $(MAKE) -C $(ROOT) install
    endif
  endif
endif

# $(call plain,NAMES): stop if a variable holds what make or the shell would take apart.
SPECIAL := ' " ` $$ & | ; < > ( ) * ? [ ] { } \ \# % : = ! ,
UNPLAIN := holds a space or a shell character, which make cannot pass on; use a plainer name, a link, or umt run
unplain = $(or $(word 2,$1),$(strip $(foreach mark,$(SPECIAL),$(findstring $(mark),$1))))
plain = $(call plain_list,$1)$(foreach name,$1,$(if $(word 2,$($(name))),$(error $(name) $(UNPLAIN))))
# The same for variables that may name several files.
plain_list = $(foreach name,$1,$(if $(or $(strip $(foreach file,$($(name)),$(call unplain,$(file)))),$(findstring $$,$(if \
  $(filter file,$(origin $(name))),,$(value $(name))))),$(error $(name) $(UNPLAIN))))

# $(call one_of,NAME,VALUES): stop unless the variable has one of these.
one_of = $(if $(filter $2,$($1)),,$(error $1=$($1) is unknown; use one of: $2))

$(call plain,SYSTEM)
$(call one_of,SYSTEM,$(basename $(notdir $(wildcard $(RECIPES)/presets/*.toml))))

# $(call preset,KEY): a value of the system's preset, or the words of a list.
preset = $(shell sed -n '/^$1 = /{s/^[^=]*= //;s/[][",]//g;p;}' $(RECIPES)/presets/$(SYSTEM).toml)

# A shell on the way to a second make would set PWD to the recipe's folder.
ifeq ($(origin UMT_PWD),undefined)
  export UMT_PWD := $(value PWD)
endif

# $(call located,PATH): an input's path. With make -C, it may be relative to where make was run.
located = $(if $1,$(or $(wildcard $1),$(if $(filter /%,$1),,$(if $(call unplain,$(value UMT_PWD)),$(error \
  $1 is not in the recipe's folder, and the path of the folder that you are in $(UNPLAIN)),$(wildcard \
  $(UMT_PWD)/$1))),$(error $1 does not exist; check the path, which make cannot pass on if it holds a space or a shell character)))

# $(call found,PATH): the same, or nothing.
found = $(or $(wildcard $1),$(if $(call unplain,$(value UMT_PWD)),,$(wildcard $(UMT_PWD)/$1)))

# $(call source,NAME): a file of a corpus. In DATA it may be plain or compressed.
DOWNLOAD = $(WORK)/download
source = $(if $(DATA),$(call held,$(call located,$(DATA))/$1),$(DOWNLOAD)/$1)
held = $(firstword $(wildcard $1 $(addprefix $(1:.gz=),.gz .xz .bz2 .zst) $(1:.gz=)) $1)

# Ends a shell command whose output is the rule's target, so that it appears whole or not at all.
TO_TARGET = > $(@D)/.partial-$$$$-$(@F) && mv $(@D)/.partial-$$$$-$(@F) $@

# $(call unpack,FOLDER/): the command that takes a rule's target out of its archive.
unpack = tar -xzOf $< $1$(@F) $(TO_TARGET)

# $(call settings,STAGE,TEXT): a prerequisite that is rewritten only when TEXT changes.
HASH := \#
settings = $(WORK)/settings/$1$(eval $(call settings_rule,$(WORK)/settings/$1,$(strip \
  $(subst $(HASH),,$(subst $$,,$(subst ',,$(subst ",,$2)))))))
define settings_rule
ifneq "$(shell cat $1 2>/dev/null)" "[$2]"
$1: FORCE
endif
$1: | $(INSTALL)
	@mkdir -p $(WORK)/settings && echo '[$2]' > $1
endef
