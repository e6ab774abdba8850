PYTHON ?= python3
VENV := .venv
BIN := $(VENV)/bin
PIP := $(BIN)/python -m pip --quiet --disable-pip-version-check

.PHONY: test lint

$(VENV)/.product: pyproject.toml
	$(PYTHON) -m venv $(VENV)
	$(PIP) install --editable .
	touch $@

$(VENV)/.test $(VENV)/.lint: $(VENV)/.%: $(VENV)/.product
	$(PIP) install --editable '.[s3,$*]'
	touch $@

test: $(VENV)/.test
	$(BIN)/pytest -n auto

# mypy and import-linter need the four folders laid out as the one package that the wheel installs.
lint: $(VENV)/.lint
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	rm -rf build/lint && mkdir -p build/lint
	cp -R idkmesh build/lint/idkmesh_ledger
	cp -R ledger schemas store build/lint/idkmesh_ledger
	MYPYPATH=build/lint $(BIN)/mypy -p idkmesh_ledger
	PYTHONPATH=build/lint $(BIN)/lint-imports --no-cache
