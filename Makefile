PYTHON ?= python3
VENV ?= .venv
GAME ?=
COUNT ?=
SEED ?= 0
JOBS ?=
DECKS_SEEN ?=
RANKS ?=
SUITS ?=
PACK ?=
MODEL ?=

BIN := $(VENV)/bin
RUN := $(BIN)/patience-ml
GAMES := $(foreach game,$(GAME),--game $(game)) $(if $(RANKS),--ranks $(RANKS)) $(if $(SUITS),--suits $(SUITS)) \
	$(if $(PACK),--pack $(PACK))
DECKS := $(if $(COUNT),--count $(COUNT))
MODELS := $(if $(MODEL),--model "$(MODEL)")
THREADS := $(if $(JOBS),--jobs $(JOBS))

.PHONY: help install dataset train network evaluate test test-network test-bounds test-browser test-cluster lint bench shipped-models
.NOTPARALLEL:

help: ## List the targets
	@awk -F ':.*## ' '/^[a-z-]+:.*## / {printf "  %-15s %s\n", $$1, $$2}' Makefile
	@echo "Settings: GAME=aces-up (default: patience and no-deal), COUNT=50000, SEED=1, JOBS=4, DECKS_SEEN=1e6"
	@echo "A model of your own: MODEL=examples/forest.py"
	@echo "Another pack: RANKS=9, SUITS=3, or for no-deal PACK=rook"

$(BIN)/python:
	@$(PYTHON) -c 'import sys; sys.exit("Python 3.11 or newer is needed: set PYTHON=" if sys.version_info < (3, 11) else 0)'
	$(PYTHON) -m venv $(VENV)

# One stamp for each extra: .venv/.installed-test, and so on.
.PRECIOUS: $(VENV)/.installed-%
$(VENV)/.installed-%: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install --quiet --editable '.[$*]'
	@touch $@

install: $(VENV)/.installed-test ## Build .venv and install the package

dataset: install ## Shuffle and label decks into data/ (another SEED's dataset is set aside, not lost)
	$(RUN) dataset $(GAMES) $(DECKS) --seed $(SEED) --set-aside $(THREADS)

train: install ## Train pipelines, clusters and rules models into models/
	$(RUN) train $(GAMES) $(MODELS) $(DECKS) $(THREADS)

network: $(VENV)/.installed-network ## Install PyTorch, and train networks into models/ (some ten minutes a game)
	$(RUN) train --model network $(GAMES) $(if $(DECKS_SEEN),--decks-seen $(DECKS_SEEN)) $(THREADS)

evaluate: install ## Rank the models on unseen decks, and write reports/report.html
	$(RUN) evaluate $(GAMES) $(MODELS) $(DECKS) $(THREADS)

test: install ## Run the tests
	$(BIN)/python -m pytest -n 2 --dist loadfile

test-network: install $(VENV)/.installed-network ## Test the networks' training, with PyTorch
	$(BIN)/python -m pytest -n 2 -m network

# numba's cache does not tell checked kernels from unchecked ones, so these have a cache of their own.
test-bounds: install ## Run the kernels' tests with every index checked
	NUMBA_BOUNDSCHECK=1 NUMBA_CACHE_DIR=$(abspath $(VENV))/bounds-cache $(BIN)/python -m pytest -n 2 --dist loadfile \
		tests/games tests/decks/test_shuffle.py tests/studies/test_studies.py -k 'not reproduce and not million'

test-browser: $(VENV)/.installed-dev ## Open the pages in Chromium and Firefox (on PATH, or set CHROMIUM and FIREFOX), and run the tutorial
	$(BIN)/python -m pytest -m browser

test-cluster: $(VENV)/.installed-dev ## Test against a Dask scheduler and two workers on loopback
	$(BIN)/python -m pytest -m cluster

lint: $(VENV)/.installed-dev ## Run ruff, mypy and import-linter
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

bench: install ## Time the kernels against the plain algorithms (PEER='command' adds an outside solver)
	$(BIN)/python -m benchmarks $(if $(PEER),--peer '$(PEER)')

# The recipe of the features and rules models in the package. Their seed is not the default, so your decks are new to them.
SHIP = $(RUN) dataset --game $(1) --count $(2) --seed 1000 --data-dir data/shipped && \
	$(RUN) train --game $(1) --count $(2) --no-pipelines --data-dir data/shipped --models-dir patience_ml/_models

shipped-models: install ## Rebuild the features and rules models in the package
	$(call SHIP,patience,300000)
	$(call SHIP,aces-up,300000)
	$(call SHIP,no-deal,150000)
