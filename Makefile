PYTHON ?= python3
VENV := .venv
INSTALLED := $(VENV)/.installed

.PHONY: install demo test test-quick gpu-check lint clean
.DEFAULT_GOAL := install

install: $(INSTALLED)

$(INSTALLED): setup.cfg constraints.txt
	@$(PYTHON) -c 'import sys; sys.exit(0 if (3, 11) <= sys.version_info < (3, 15) else "umtkit needs Python 3.11 to 3.14; name one, as in: make install PYTHON=python3.12")'
	$(PYTHON) -m venv $(VENV)
	$(VENV)/bin/python -m pip install --quiet --only-binary :all: -c constraints.txt torch
	$(VENV)/bin/python -m pip install --quiet --only-binary :all: -c constraints.txt -e '.[ctranslate2,pretrained,serve,dev]'
	touch $@

demo:
	@$(MAKE) --no-print-directory -C recipes/demo

# Idle OpenMP threads would spin, and starve the other worker.
test: $(INSTALLED)
	OMP_WAIT_POLICY=PASSIVE $(VENV)/bin/python -m pytest -n 2 --dist loadfile

# Without the recipes, the chained commands and the training of networks.
test-quick: $(INSTALLED)
	OMP_WAIT_POLICY=PASSIVE $(VENV)/bin/python -m pytest -n 2 --dist loadfile -m 'not slow'

# Every neural stage on a GPU, beside the CPU. It needs PyTorch's CUDA build.
gpu-check: $(INSTALLED)
	$(VENV)/bin/python benchmarks/gpu_check.py

lint: $(INSTALLED)
	$(VENV)/bin/ruff check .
	$(VENV)/bin/ruff format --check .
	$(VENV)/bin/mypy

clean:
	rm -rf recipes/demo/work build .hypothesis .mypy_cache .pytest_cache .ruff_cache
