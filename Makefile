PYTHON ?= python3
BIN := .venv/bin
INSTALL := $(BIN)/python -m pip install --quiet --disable-pip-version-check --constraint constraints.txt --editable
# Argo CD's controller listens on every address, so these get a network that has only loopback.
ARGOCD_TESTS := tests/conformance/test_argocd.py

.PHONY: generate check test conformance lint format update-snapshots bench

generate: .venv/.core ## Render output/ and schemas/
	$(BIN)/topoform generate
	$(BIN)/topoform schemas

check: .venv/.core ## Fail if output/ is stale, or a workload of the examples may find no room
	$(BIN)/topoform generate --check
	$(BIN)/topoform check

test: .venv/.dev ## The tests that need nothing but Python
	$(BIN)/pytest --numprocesses auto --ignore tests/conformance

conformance: .venv/.dev ## The tests against real programs and real captures; see docs/development.md
	$(BIN)/pytest -rs tests/conformance --ignore $(ARGOCD_TESTS)
	unshare --map-root-user --net sh -c 'PATH=$$PATH:/usr/sbin; ip link set lo up && $(BIN)/pytest -rs $(ARGOCD_TESTS)'

lint: .venv/.dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

format: .venv/.dev
	$(BIN)/ruff format .
	$(BIN)/ruff check --fix .

update-snapshots: generate .venv/.dev ## Accept a deliberate change of output
	$(BIN)/pytest --snapshot-update tests/test_variants.py

bench: .venv/.dev
	$(BIN)/python -m benchmarks.run

$(BIN)/python:
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "Topoform needs Python 3.11 or later: set PYTHON")'
	$(PYTHON) -m venv .venv

.venv/.core: pyproject.toml constraints.txt | $(BIN)/python
	$(INSTALL) .
	@$(BIN)/python -m compileall -q generator
	@touch $@

.venv/.dev: .venv/.core
	$(INSTALL) '.[all,dev]'
	@touch $@
