# Each target makes the virtual environment it needs, with cmake and ninja from their wheels.
PYTHON ?= python3
VENV ?= .venv
export PATH := $(abspath $(VENV))/bin:$(PATH)
# Without bytecode, every start would compile the source anew.
unexport PYTHONDONTWRITEBYTECODE

.PHONY: demo test lint benchmarks

demo: $(VENV)/.has-demo
	@$(VENV)/bin/buildmedic demo

test: $(VENV)/.has-test
	$(VENV)/bin/pytest -q -n 4 --dist worksteal

lint: $(VENV)/.has-lint
	$(VENV)/bin/ruff check .
	$(VENV)/bin/ruff format --check .
	$(VENV)/bin/mypy
	$(VENV)/bin/lint-imports --no-cache

# On an ordinary install: an editable one slows every start of Python, which flatters the ratios.
benchmarks:
	$(PYTHON) -m venv --clear $(VENV)-benchmarks
	$(VENV)-benchmarks/bin/pip install --quiet '.[demo]'
	$(VENV)-benchmarks/bin/python benchmarks/run.py $(ONLY)

$(VENV)/.has-%: pyproject.toml | $(VENV)/bin/pip
	$(VENV)/bin/pip install --quiet --editable '.[$*]'
	@touch $@

$(VENV)/bin/pip:
	$(PYTHON) -m venv $(VENV)
