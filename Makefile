PYTHON ?= python3
CAPTURES ?= ../shared/corpus/pages
CHANGELOG ?= ../shared/notes/CHANGELOG.md
AGENTS ?= ../shared/agents/files
BIN := .venv/bin
COMPILE := uv pip compile --quiet pyproject.toml --generate-hashes --universal --python-version 3.11 --no-header

.PHONY: install install-dev run test lint bench lock bundle releases

# What running needs. As in the container, that includes Apprise and PostgreSQL's driver, so every setting works.
install: .venv/.installed

# The tools for tests and lint as well.
install-dev: .venv/.installed-dev

.venv/.installed: pyproject.toml requirements.lock
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --require-hashes -r requirements.lock
	$(BIN)/pip install --quiet --no-deps --editable .
	$(BIN)/python -m compileall -q scrapers storage service
	touch $@

.venv/.installed-dev: .venv/.installed requirements-dev.lock
	$(BIN)/pip install --quiet --require-hashes -r requirements-dev.lock
	touch $@

run: install
	$(BIN)/ruledrift serve

test: install-dev
	$(BIN)/pytest -n auto --dist worksteal -m "not (journey or browser or postgres or corpus or container or release or sandbox)"

lint: install-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

bench: install
	$(BIN)/python -m bench $(CAPTURES) $(CHANGELOG) $(AGENTS)

lock:
	$(COMPILE) --extra apprise --extra postgres -o requirements.lock
	$(COMPILE) --all-extras -c requirements.lock -o requirements-dev.lock

bundle: install
	scripts/rebuild-bundle $(CAPTURES)

releases: install
	$(BIN)/python scripts/extend_releases.py $(RELEASES)
