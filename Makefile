# Each target sets up the environment that it needs.
PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin

.PHONY: demo test slow books lint peers benchmark

demo: $(VENV)/.installed
	$(BIN)/corrdim-jax demo

test: $(VENV)/.installed
	$(BIN)/pytest -q

slow: peers
	$(BIN)/pytest -q -m slow

books: $(VENV)/.installed
	$(BIN)/pytest -q -m books

lint: $(VENV)/.installed
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy

benchmark: peers
	$(BIN)/python -m benchmarks.run

peers: $(VENV)/.peers

$(VENV)/.installed: pyproject.toml
	$(PYTHON) -m venv $(VENV)
	$(BIN)/pip install -q -e ".[test,lint]"
	touch $@

# corrdim lists packages that its counting never imports, so the needed ones are named here.
$(VENV)/.peers: $(VENV)/.installed
	$(BIN)/pip install -q torch==2.13.0 scikit-learn accelerate
	$(BIN)/pip install -q --no-deps corrdim==0.3.8
	touch $@
