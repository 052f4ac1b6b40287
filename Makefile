PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin
JS := .ci/js
SAMPLES := tests/samples/models --config tests/samples/reportgen.toml

.PHONY: help compiled demo test lint sample pictures sample-models bench fuzz sweep

help:  ## List the targets
	@sed -n 's/^\([a-z-]*\):.*## /\1\t/p' Makefile

$(VENV)/installed: pyproject.toml
	$(PYTHON) -m venv $(VENV)
	$(BIN)/python -m pip install --quiet --editable ".[dev]"
	touch $@

$(JS)/node_modules/installed: $(JS)/package-lock.json
	cd $(JS) && npm ci --no-audit --no-fund
	touch $@

# Where PYTHONDONTWRITEBYTECODE is set, every worker process would otherwise compile the source again.
compiled: $(VENV)/installed
	$(BIN)/python -m compileall -q reportgen

demo: compiled  ## Build site/ from the sample models
	$(BIN)/reportgen build $(SAMPLES) -o site

test: compiled  ## Run the tests
	$(BIN)/python -m pytest -q -n auto --maxprocesses 4

lint: $(VENV)/installed $(JS)/node_modules/installed  ## Check the Python, its imports and the JavaScript; needs Node.js
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports
	$(JS)/node_modules/.bin/tsc --project $(JS)
	$(JS)/node_modules/.bin/biome check --error-on-warnings --config-path $(JS)/biome.jsonc templates/assets/*.js

sample: $(VENV)/installed  ## Refresh sample_output/
	$(BIN)/reportgen build $(SAMPLES) -o sample_output
	rm sample_output/.reportgen.json

pictures: demo  ## Take the README's pictures again
	$(BIN)/python -m tests.samples.photograph site

sample-models: $(VENV)/installed  ## Train the sample models again
	$(BIN)/python tests/samples/make.py

bench: compiled  ## Time reportgen beside its peers; ONLY="tflite pages" picks parts
	$(BIN)/python -m pip install --quiet --editable ".[bench]"
	$(BIN)/python -m benchmarks $(ONLY)

fuzz: compiled  ## Build 12,000 damaged models, compare 2,400 mutated ones, and plant every fault for verify
	REPORTGEN_FUZZ_CASES=12000 $(BIN)/python -m pytest -q tests/run/test_fuzz.py tests/containers/test_fuzz.py \
		tests/formats/tflite/targets/test_kernels.py
	REPORTGEN_MUTATIONS=2400 $(BIN)/python -m pytest -q tests/compare/test_sameness.py
	REPORTGEN_FUZZ_CASES=1 $(BIN)/python -m pytest -q tests/execute/test_planted.py

sweep: $(VENV)/installed  ## Convert every real graph of the shared sets, and run the scripts on their pages
	REPORTGEN_SWEEP=1 $(BIN)/python -m pytest -q tests/run/test_convert_sweep.py tests/formats/graphdef/convert/test_generated.py
