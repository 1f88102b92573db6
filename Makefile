PYTHON ?= python3
CAPTURES ?= ../shared/corpus/pages
CHANGELOG ?= ../shared/notes/CHANGELOG.md
AGENTS ?= ../shared/agents/files
BIN := .venv/bin
COMPILE := uv pip compile --quiet pyproject.toml --generate-hashes --universal --python-version 3.11 --no-header

.PHONY: install run test lint bench lock bundle releases

install: .venv/.installed

.venv/.installed: pyproject.toml requirements-dev.lock
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --require-hashes -r requirements-dev.lock
	$(BIN)/pip install --quiet --no-deps --editable .
	$(BIN)/python -m compileall -q scrapers storage service
	touch $@

run: install
	$(BIN)/ruledrift serve

test: install
	$(BIN)/pytest -n auto -m "not (journey or browser or postgres or corpus or container or release or sandbox)"

lint: install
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
