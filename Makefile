# Each target makes its own virtual environment, so a fresh machine needs only Python 3.11+.
PYTHON ?= python3
BIN := .venv/bin

.PHONY: demo test quick lint bench

demo: export SPAMFILTER_HOME := demo
demo: .venv/installed
	$(BIN)/spamfilter train data/sample
	$(BIN)/spamfilter classify data/email.txt --explain
	$(BIN)/spamfilter score data/sample/spam.mbox | tail -n 8

test: .venv/installed
	$(BIN)/pytest

# Leaves out what trains a model, reads a corpus, starts a server or measures memory.
quick: .venv/installed
	SPAMFILTER_CORPORA= $(BIN)/pytest -q tests/mail tests/sources tests/delivery/test_headers.py \
		tests/test_features.py tests/test_profile.py tests/test_scoring.py \
		-k "not (cluster or memory or 2_gb)"

lint: .venv/installed
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

bench: .venv/installed
	$(BIN)/python -m benchmarks $(ONLY)

.venv/installed: pyproject.toml
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --editable ".[dev]"
	touch $@
