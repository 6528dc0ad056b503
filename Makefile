PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin
SEED ?= 0

.PHONY: demo explore test lint lessons bench error-rates
.DELETE_ON_ERROR:

demo: $(VENV)/.base
	$(BIN)/crosscheck

explore: $(VENV)/.with-explore
	$(BIN)/crosscheck explore

test: $(VENV)/.with-test
	$(BIN)/pytest -q -n auto --maxprocesses 4

lint: $(VENV)/.with-lint
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

lessons: $(VENV)/.base
	$(BIN)/crosscheck course build --check --seed $(SEED)

bench: $(VENV)/.with-bench
	$(BIN)/python -m benchmarks.speed $(ONLY)

error-rates: $(VENV)/.with-bench
	$(BIN)/python -m benchmarks.error_rates
	$(BIN)/python -m benchmarks.random_models
	$(BIN)/python -m benchmarks.band_coverage
	$(BIN)/python -m benchmarks.fit_sentence

$(VENV)/.base: pyproject.toml
	$(PYTHON) -m venv $(VENV)
	$(BIN)/python -m pip install --quiet --editable .
	@touch $@

.PRECIOUS: $(VENV)/.with-%
$(VENV)/.with-%: $(VENV)/.base
	$(BIN)/python -m pip install --quiet --editable '.[$*]'
	@touch $@
