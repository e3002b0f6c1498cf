# Each target sets up what it needs in .venv. Add to the test extras with EXTRAS=neural.
PYTHON ?= python3
BIN := .venv/bin
TEST_EXTRAS := dev,cst,dask,parquet,senses$(if $(EXTRAS),$(shell printf ,)$(EXTRAS))

.PHONY: evaluate test lint

evaluate: .venv/installed
	@$(BIN)/python -m stsfinegrain.evaluate $(ARGS)

test: .venv/installed-$(TEST_EXTRAS)
	$(BIN)/pytest -n auto --maxprocesses 4 --dist loadfile $(ARGS)

lint: .venv/installed-$(TEST_EXTRAS)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

$(BIN)/pip:
	@$(PYTHON) -m venv .venv

.venv/installed: setup.cfg | $(BIN)/pip
	@echo "Installing into .venv" >&2
	@$(BIN)/pip install --quiet --editable . >&2
	@touch $@

.venv/installed-%: setup.cfg | $(BIN)/pip
	$(BIN)/pip install --quiet --editable '.[$*]'
	@touch $@
