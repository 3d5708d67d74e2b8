PYTHON ?= python3
BIN := .venv/bin
INSTALL := $(BIN)/python -m pip install --quiet --disable-pip-version-check -c constraints.txt
QUESTION ?= How do I restore a deleted file?

.PHONY: demo install test lint constraints

demo: install
	DESKHAND_WEB=off $(BIN)/deskhand ask --docs examples/help-centre "$(QUESTION)"

install: .venv/installed

test: .venv/installed-dev
	$(BIN)/pytest -n 2 --dist loadfile

lint: .venv/installed-dev
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/lint-imports
	$(BIN)/deptry .

# After a change of dependencies. Needs uv.
constraints:
	uv pip compile pyproject.toml --extra dev --universal --python-version 3.11 \
		--no-header --no-annotate --quiet -o constraints.txt

$(BIN)/pip:
	@$(PYTHON) -c 'import sys; sys.version_info >= (3, 11) or sys.exit("Deskhand needs Python 3.11 or later. Name one: make PYTHON=python3.12")'
	$(PYTHON) -m venv .venv

.venv/installed: pyproject.toml constraints.txt | $(BIN)/pip
	@echo "Installing Deskhand in .venv. The first time takes a few minutes."
	$(INSTALL) -e .
	@touch $@

.venv/installed-dev: pyproject.toml constraints.txt | $(BIN)/pip
	@echo "Installing Deskhand and its test tools in .venv. The first time takes a few minutes."
	$(INSTALL) -e '.[dev]'
	@touch $@ .venv/installed
