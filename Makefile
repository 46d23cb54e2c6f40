PYTHON ?= python3
BIN := .venv/bin
READY := .venv/.ready

.PHONY: run test lint screenshots setup

run: $(READY)
	$(BIN)/cfx

test: $(READY)
	$(BIN)/pytest --numprocesses auto --maxprocesses 4 --dist loadfile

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
