# Every target sets up what it needs, in .venv.
PYTHON ?= python3
BIN := .venv/bin
INSTALL := install --quiet --constraint constraints.txt --editable
IN_PARALLEL := --numprocesses auto --maxprocesses 4 --dist loadgroup

.PHONY: train test test-slow lint test-wheel test-integrations test-floors bench

train: .venv/train-ready
	$(BIN)/mancala train quickstart

test: .venv/dev-ready
	$(BIN)/pytest $(IN_PARALLEL) -m "not slow"

test-slow: .venv/dev-ready
	$(BIN)/pytest $(IN_PARALLEL) -m slow --timeout 900

lint: .venv/dev-ready
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

test-wheel: .venv/dev-ready
	$(BIN)/python .ci/check_install.py

bench: .venv/dev-ready
	for name in few_games environments searches scaling startup trainers solver; do \
		$(BIN)/python benchmarks/$$name.py || exit; done

# RLlib pins an older Gymnasium, so these libraries get an environment of their own.
test-integrations: .venv-integrations/ready
	.venv-integrations/bin/pytest tests/integrations

# The whole suite, with every direct dependency at the oldest version that we accept.
test-floors: .venv-floors/ready
	NUMBA_CACHE_DIR=$(CURDIR)/.venv-floors/kernels .venv-floors/bin/pytest $(IN_PARALLEL) -m "not slow"

$(BIN)/python:
	$(PYTHON) -m venv .venv

.venv/train-ready: pyproject.toml constraints.txt | $(BIN)/python
	@echo "Installing into .venv. The first time, this takes a minute or two."
	$(BIN)/pip $(INSTALL) ".[train,web]"
	touch $@

.venv/dev-ready: pyproject.toml constraints.txt | $(BIN)/python
	@echo "Installing into .venv. The first time, this takes a minute or two."
	$(BIN)/pip $(INSTALL) ".[dev]"
	touch $@ .venv/train-ready

.venv-integrations/ready: pyproject.toml $(wildcard tests/integrations/*.txt)
	$(PYTHON) -m venv .venv-integrations
	.venv-integrations/bin/pip install --quiet --constraint tests/integrations/constraints.txt \
		--requirement tests/integrations/requirements.txt --editable ".[train]"
	touch $@

.venv-floors/ready: pyproject.toml .ci/floors.py
	$(PYTHON) -m venv .venv-floors
	$(PYTHON) .ci/floors.py > .venv-floors/floors.txt
	.venv-floors/bin/pip install --quiet --constraint .venv-floors/floors.txt --editable ".[test]"
	touch $@
