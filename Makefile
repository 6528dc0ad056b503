PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin
LESSONS := $(patsubst docs/lessons/%.py,build/lessons/%.html,$(wildcard docs/lessons/*.py))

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

lessons: $(LESSONS)

bench: $(VENV)/.with-bench
	$(BIN)/python -m benchmarks.speed $(ONLY)

error-rates: $(VENV)/.base
	$(BIN)/python -m benchmarks.error_rates
	$(BIN)/python -m benchmarks.band_coverage

build/lessons/%.html: docs/lessons/%.py $(VENV)/.with-lessons $(shell find analytic mcmc compare -name '*.py')
	@mkdir -p $(@D)
	$(BIN)/jupytext --quiet --to ipynb --output $(@:.html=.ipynb) $<
	PATH="$(abspath $(BIN)):$$PATH" jupyter-nbconvert --log-level WARN --execute --to notebook --inplace $(@:.html=.ipynb)
	$(BIN)/jupyter-nbconvert --log-level ERROR --to html $(@:.html=.ipynb)

$(VENV)/.base: pyproject.toml
	$(PYTHON) -m venv $(VENV)
	$(BIN)/python -m pip install --quiet --editable .
	@touch $@

.PRECIOUS: $(VENV)/.with-%
$(VENV)/.with-%: $(VENV)/.base
	$(BIN)/python -m pip install --quiet --editable '.[$*]'
	@touch $@
