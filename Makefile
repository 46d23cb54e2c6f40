PYTHON ?= python3
BIN := .venv/bin
READY := .venv/.ready

.PHONY: run test test-engine lint screenshots setup

run: $(READY)
	$(BIN)/cfx

test: $(READY)
	OMP_NUM_THREADS=1 $(BIN)/pytest --numprocesses 2 --dist loadgroup

test-engine: $(READY)
	OMP_NUM_THREADS=1 $(BIN)/pytest --numprocesses 2 -m "not slow" tests/tabular tests/graph tests/tables

lint: $(READY)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy

screenshots: $(READY)
	$(BIN)/python -m docs.screenshots

setup: $(READY)

$(READY): pyproject.toml requirements.txt
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --editable ".[dev]"
	$(BIN)/cfx prepare
	touch $@
