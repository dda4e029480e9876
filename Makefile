PYTHON ?= python3
VENV ?= .venv
PEERS ?= .venv-peers
BIN := $(VENV)/bin
INSTALL := $(BIN)/python -m pip install --quiet --disable-pip-version-check --constraint constraints.txt --editable
PYTEST := $(BIN)/pytest --numprocesses=logical --maxprocesses=4

.PHONY: run test test-fast lint speed install install-dev constraints

run: install
	@$(BIN)/volterrafaces models pull || echo "Going on without the networks."
	$(BIN)/volterrafaces serve $(ARGS)

test: install-dev
	$(PYTEST) $(ARGS)

test-fast: install-dev
	$(PYTEST) -m 'not slow' --durations=5 $(ARGS)

lint: install-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

install: $(VENV)/installed
install-dev: $(VENV)/installed-dev

$(BIN)/pip:
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "Python 3.11 or later is needed: set PYTHON.")'
	$(PYTHON) -m venv $(VENV)

$(VENV)/installed: pyproject.toml constraints.txt | $(BIN)/pip
	@echo "Installing into $(VENV). This takes a minute or two."
	$(INSTALL) .
	@touch $@

$(VENV)/installed-dev: pyproject.toml constraints.txt | $(BIN)/pip
	@echo "Installing into $(VENV), with the test tools. This takes a few minutes."
	$(INSTALL) '.[dev]'
	@touch $@ $(VENV)/installed

speed: install-dev $(PEERS)/installed
	PEERS_PYTHON=$(PEERS)/bin/python $(BIN)/python -m benchmarks.speed $(ARGS)

# Fisherfaces is in opencv-contrib, which clashes with our OpenCV.
$(PEERS)/installed:
	$(PYTHON) -m venv $(PEERS)
	$(PEERS)/bin/python -m pip install --quiet --disable-pip-version-check opencv-contrib-python-headless
	@touch $@

# The secrets that docker-compose.yml asks for.
.env:
	umask 077 && $(PYTHON) -c 'import secrets; \
		[print(f"{name}={secrets.token_hex(24)}") for name in ("VOLTERRA_ADMIN_KEY", "POSTGRES_PASSWORD")]' > $@

# Needs uv. Add ARGS=--upgrade to move the pins. urllib3 is left free, as only the tests need its old version.
constraints:
	uv pip compile --quiet --universal --python-version 3.11 --all-extras --no-header --no-annotate \
		--no-emit-package urllib3 --output-file constraints.txt $(ARGS) pyproject.toml
