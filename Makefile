PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin
SAMPLES := tests/samples/models --title "Shape models"

.PHONY: help demo test lint sample sample-models bench fuzz

help:  ## List the targets
	@sed -n 's/^\([a-z-]*\):.*## /\1\t/p' Makefile

$(VENV)/installed: pyproject.toml
	$(PYTHON) -m venv $(VENV)
	$(BIN)/python -m pip install --quiet --editable ".[dev]"
	touch $@

demo: $(VENV)/installed  ## Build site/ from the sample models
	$(BIN)/reportgen build $(SAMPLES) -o site

test: $(VENV)/installed  ## Run the tests
	$(BIN)/python -m pytest -q -n auto --maxprocesses 4

lint: $(VENV)/installed  ## Run ruff and mypy
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy

sample: $(VENV)/installed  ## Refresh sample_output/
	$(BIN)/reportgen build $(SAMPLES) -o sample_output
	rm sample_output/.reportgen.json

sample-models: $(VENV)/installed  ## Train the sample models again
	$(BIN)/python tests/samples/make.py

bench: $(VENV)/installed  ## Time reportgen beside its peers; ONLY="tflite pages" picks parts
	$(BIN)/python -m pip install --quiet --editable ".[bench]"
	$(BIN)/python -m benchmarks $(ONLY)

fuzz: $(VENV)/installed  ## Build 12,000 damaged models
	REPORTGEN_FUZZ_CASES=12000 $(BIN)/python -m pytest -q tests/run/test_fuzz.py
