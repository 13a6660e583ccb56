# What a recipe needs before its own rules: the variables that all take, and a few functions.

ROOT := $(patsubst %/,%,$(dir $(lastword $(MAKEFILE_LIST))))/..
SYSTEM = best
SEED = 1
MINUTES =
THREADS =
KEEP_GOING =
DEVICE = auto

.DEFAULT_GOAL := all
.DELETE_ON_ERROR:
.SUFFIXES:
.PHONY: all scores FORCE
FORCE:

# The checkout's own umt, else one on the PATH, else one that is installed first.
ifeq ($(origin UMT),undefined)
  UMT := $(ROOT)/.venv/bin/umt
  ifeq ($(wildcard $(UMT)),)
    ifneq ($(shell command -v umt),)
      UMT := umt
    else
      INSTALL := $(UMT)
      $(INSTALL): ; $(MAKE) -C $(ROOT) install
    endif
  endif
endif

# $(call plain,NAMES): stop if a variable holds what make or the shell would take apart.
SPECIAL := ' " ` $$ & | ; < > ( ) * ? [ ] { } \ \# % : = ! ,
plain = $(foreach name,$1,$(if $(or $(word 2,$($(name))),$(findstring $$,$(if \
  $(filter file,$(origin $(name))),,$(value $(name)))),$(strip $(foreach mark,$(SPECIAL),$(findstring \
  $(mark),$($(name)))))),$(error $(name) holds a space or a shell character, which make cannot \
  pass on; use a plainer name, or a link)))

# $(call located,PATH): an input's path. With make -C, it may be relative to where make was run.
located = $(if $1,$(or $(firstword $(wildcard $1 $(PWD)/$1)),$(error $1 does not exist; check the path)))

# $(call settings,STAGE,TEXT): a prerequisite that is rewritten only when TEXT changes.
settings = $(WORK)/settings/$1$(eval $(call settings_rule,$(WORK)/settings/$1,$(strip \
  $(subst ',,$(subst ",,$2)))))
define settings_rule
ifneq "$(shell cat $1 2>/dev/null)" "[$2]"
$1: FORCE
endif
$1: | $(INSTALL)
	@mkdir -p $(WORK)/settings && echo '[$2]' > $1
endef
