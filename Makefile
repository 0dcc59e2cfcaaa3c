PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin
PIP := $(BIN)/python -m pip install --quiet
# uv installs several times faster than pip. It does not read pip's settings, so pip goes on where uv fails.
UV := UV_SYSTEM_CERTS=1 $(BIN)/uv pip install --quiet --python $(BIN)/python $(addprefix --find-links=,$(PIP_FIND_LINKS))
# On Linux, pip's torch brings gigabytes of CUDA libraries, so uv picks the build that suits this machine.
# uv goes by the driver alone, but only the build for CUDA 12.6 runs on cards below compute capability 7.5.
OLD_GPU = $(shell nvidia-smi --query-gpu=compute_cap --format=csv,noheader 2>/dev/null | grep -E '^([56]\.|7\.0)')
TORCH_BACKEND ?= $(if $(OLD_GPU),cu126,auto)
TORCH := $(shell grep '^torch==' requirements.txt)

.PHONY: run test test-all lint check-js install

run: $(VENV)/.app
	$(BIN)/hateviz serve --open $(ARGS)

test: SELECT = -m "not slow"
test test-all: install
	$(BIN)/python -m tests.browser.chromium
	OMP_NUM_THREADS=1 $(BIN)/pytest -n 2 --dist loadfile $(SELECT) $(ARGS)

lint: install
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

# The desk's JavaScript: Biome, tsc and its unit tests. Only this needs Node, 18 or later.
check-js: node_modules/.package-lock.json
	npm run --silent lint
	npm run --silent test

node_modules/.package-lock.json: package-lock.json
	npm ci --no-audit --no-fund

install: $(VENV)/.dev

$(VENV)/.app: requirements.txt pyproject.toml
	$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "hateviz needs Python 3.11 or later.")'
	@case "$$(uname -sm) $$(sw_vers -productVersion 2>/dev/null)" in "Darwin x86_64"* | "Darwin arm64 1"[123].*) \
		echo "On a Mac, torch needs Apple silicon, without Rosetta, and macOS 14 or later." >&2; exit 1;; esac
	test -x $(BIN)/python || $(PYTHON) -m venv $(VENV)
	$(PIP) uv
	$(UV) --no-index --no-deps $(TORCH) 2>/dev/null || $(UV) --torch-backend $(TORCH_BACKEND) $(TORCH) \
		|| echo "That build of torch could not be fetched, so the usual one is installed."
	$(UV) -r requirements.txt -e . || $(PIP) -r requirements.txt -e .
	touch $@

$(VENV)/.dev: $(VENV)/.app
	$(UV) -r requirements.txt -e '.[dev,postgres,ray]' || $(PIP) -r requirements.txt -e '.[dev,postgres,ray]'
	touch $@
