PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin
SEED ?= 0
LESSONS := $(patsubst docs/lessons/%.py,build/seed-$(SEED)/%.ipynb,$(wildcard docs/lessons/*.py))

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

lessons: $(VENV)/.with-lessons
	$(MAKE) --jobs 2 $(LESSONS)
	$(BIN)/python -m docs.lessons.builder.publish build/lessons $(LESSONS)

bench: $(VENV)/.with-bench
	$(BIN)/python -m benchmarks.speed $(ONLY)

error-rates: $(VENV)/.with-bench
	$(BIN)/python -m benchmarks.error_rates
	$(BIN)/python -m benchmarks.random_models
	$(BIN)/python -m benchmarks.band_coverage
	$(BIN)/python -m benchmarks.fit_sentence

build/seed-$(SEED)/%.ipynb: docs/lessons/%.py $(VENV)/.with-lessons $(shell find analytic mcmc compare -name '*.py')
	PATH="$(abspath $(BIN)):$$PATH" $(BIN)/python -m docs.lessons.builder.execute --seed $(SEED) $< $@

$(VENV)/.base: pyproject.toml
	$(PYTHON) -m venv $(VENV)
	$(BIN)/python -m pip install --quiet --editable .
	@touch $@

.PRECIOUS: $(VENV)/.with-%
$(VENV)/.with-%: $(VENV)/.base
	$(BIN)/python -m pip install --quiet --editable '.[$*]'
	@touch $@
