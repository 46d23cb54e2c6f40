PYTHON ?= python3
BIN := .venv/bin
READY := .venv/.ready
NEWEST := .venv-newest

.PHONY: run test test-outages test-engine test-newest lint screenshots setup constraints

run: $(READY)
	$(BIN)/cfx

test: $(READY)
	OMP_NUM_THREADS=1 $(BIN)/pytest --numprocesses 2 --dist loadgroup -m "not outage"

test-outages: $(READY)
	OMP_NUM_THREADS=1 $(BIN)/pytest -m outage tests/browser

test-engine: $(READY)
	OMP_NUM_THREADS=1 $(BIN)/pytest --numprocesses 2 -m "not slow" tests/tabular tests/graph tests/tables

# The newest scikit-learn needs Python 3.12 or later: make test-newest PYTHON=python3.12
test-newest: $(NEWEST)/.ready
	OMP_NUM_THREADS=1 $(NEWEST)/bin/pytest --numprocesses 2 -m "not slow" \
		tests/tabular/test_saved_models.py tests/tabular/test_model_files.py \
		tests/tabular/test_training.py tests/tabular/test_brute_force.py \
		tests/tabular/test_wrapped_trees.py tests/tabular/test_linear.py

lint: $(READY)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy

screenshots: $(READY)
	$(BIN)/python -m docs.screenshots

setup: $(READY)

# Pins what is in .venv. A Python too new to have wheels of these versions is left free.
constraints:
	echo "# The versions that the tests ran on. Made by: make constraints" >constraints.txt
	$(BIN)/pip list --format freeze --exclude cfx --exclude pip --exclude setuptools --exclude torch \
		| sed 's/$$/; python_version < "3.15"/' >>constraints.txt

$(NEWEST)/.ready: tests/newest-requirements.txt
	$(PYTHON) -m venv --clear $(NEWEST)
	$(NEWEST)/bin/pip install --quiet --requirement $<
	touch $@

$(READY): pyproject.toml requirements.txt constraints.txt
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --constraint constraints.txt --editable ".[dev]"
	$(BIN)/cfx prepare
	touch $@
