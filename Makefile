# Each target sets up the environment that it needs.
PYTHON ?= python3
VENV ?= .venv
WORKERS ?= 2
BIN := $(VENV)/bin
PIP := $(BIN)/pip install -q
INSTALL ?= $(PIP)
PYTEST := $(BIN)/pytest -q --numprocesses=$(WORKERS) --dist=worksteal

.PHONY: demo test slow books lint docs peers benchmark

demo: $(VENV)/.installed
	$(BIN)/corrdim-jax demo

test: $(VENV)/.test
	$(PYTEST)

slow: peers
	$(PYTEST) -m "slow and not books" --durations=15

books: peers
	$(BIN)/pytest -q -m books

lint: $(VENV)/.lint
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy

docs: $(VENV)/.docs
	$(BIN)/zensical build --clean --strict

benchmark: peers
	$(BIN)/python -m benchmarks.run --grammars=P:200000,W:28000

peers: $(VENV)/.peers

$(BIN)/pip:
	$(PYTHON) -m venv $(VENV)

$(VENV)/.installed: pyproject.toml | $(BIN)/pip
	$(INSTALL) -e .
	touch $@

$(VENV)/.test $(VENV)/.lint $(VENV)/.docs: $(VENV)/.%: $(VENV)/.installed
	$(INSTALL) -e ".[$*]"
	touch $@

# corrdim lists packages that its counting never imports, so the needed ones are named here.
$(VENV)/.peers: $(VENV)/.test
	$(PIP) torch==2.13.0 scikit-learn accelerate numba pcfg==0.1.5
	$(PIP) --no-deps corrdim==0.3.8
	touch $@
