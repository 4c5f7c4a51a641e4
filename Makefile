PYTHON ?= python$(shell cat .python-version)
BIN := .venv/bin
INSTALLED := .venv/installed

# pip skips bytecode, since few of torch's modules are ever imported. Python must then cache what it compiles.
unexport PYTHONDONTWRITEBYTECODE

.PHONY: demo test lint

demo: $(INSTALLED)
	$(BIN)/ballpass demo --out demo --force

test: $(INSTALLED)
	$(BIN)/pytest -q -n auto --maxprocesses 4 --dist loadfile

# mypy needs the checkout under the name that it installs as.
lint: $(INSTALLED)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	links=$$(mktemp -d) && trap 'rm -r "$$links"' EXIT && ln -s "$(CURDIR)" "$$links/ballpass" && cd "$$links" && \
	MYPYPATH="$$links" "$(CURDIR)/$(BIN)/mypy" --config-file ballpass/pyproject.toml --cache-dir "$(CURDIR)/.mypy_cache" \
	$(addprefix -p ballpass.,runtime signals fem transfer cases cli)

$(INSTALLED): pyproject.toml .python-version
	@$(PYTHON) -c "" || { echo "$(PYTHON) is needed: get it with 'uv python install $$(cat .python-version)' or from python.org"; exit 1; }
	$(PYTHON) -m venv --clear .venv
	$(BIN)/pip install --quiet --disable-pip-version-check --no-compile --editable ".[dev]"
	touch $@
