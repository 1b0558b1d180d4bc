PYTHON ?= python3
BIN := .venv/bin
READY := .venv/installed
RIVALS := _build/rivals

.PHONY: book pdf test lint unit notebooks browser benchmark rivals clean

book: $(READY)
	$(BIN)/driftlab build

pdf: $(READY)
	$(BIN)/driftlab build --pdf

test: lint unit notebooks

lint: $(READY)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

unit: $(READY)
	$(BIN)/pytest -n auto

notebooks: $(READY)
	$(BIN)/pytest -n auto --dist loadscope --nbval --nbval-current-env --nbval-cell-timeout 900 book

browser: book
	$(BIN)/pytest -n auto tests/browser

benchmark: $(READY)
	$(BIN)/python benchmarks/run.py

rivals: $(RIVALS)/installed
	PYTHONPATH=src $(RIVALS)/bin/python benchmarks/rivals.py

clean:
	rm -rf _build

$(READY): requirements.txt pyproject.toml
	$(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --quiet -r requirements.txt
	$(BIN)/python -m pip install --quiet --no-deps --editable .
	touch $@

$(RIVALS)/installed: benchmarks/rivals.txt requirements.txt
	$(PYTHON) -m venv $(RIVALS)
	$(RIVALS)/bin/python -m pip install --quiet -r benchmarks/rivals.txt -c requirements.txt numba scipy mpmath cloudpickle tqdm
	touch $@
