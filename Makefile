PYTHON ?= python3
VENV := .venv
BIN := $(VENV)/bin
NEWEST := build/newest
PIP := -m pip --quiet --disable-pip-version-check
TOOLS := $(CURDIR)/.tools
FUZZ_SECONDS ?= 120
RELEASE_1 := 4dba5a7a16275a2af01f9ebdc4a6eb8a844bac6a
RELEASE_2 := b76fd5a498295b04aff9611b86abfb824024b969

# An installed copy has bytecode. Without it, each command of a test or a benchmark compiles anew.
unexport PYTHONDONTWRITEBYTECODE

VERIFIER := dist/verifier.html
WHEELS := $(TOOLS)/wheels

ON_EVERY_PYTHON := tests/test_vectors.py tests/released tests/pythons
ON_EVERY_PYTHON += tests/criteria/test_as_released.py tests/mesh/test_mesh_on_every_python.py
ON_EVERY_PYTHON += tests/evaluators/test_wheels.py::test_a_members_second_name_cannot_leave_the_folder

.PHONY: demo docs test test-newest lint lint-web verifier test-web bench-web bench-levels interop grader-wheels wine bench fuzz mutate

demo: $(VENV)/.serve
	$(BIN)/python examples/demo.py

# The parts of the reference that come from the code.
docs: $(VENV)/.test
	PYTHONPATH=tests $(BIN)/python -m support.reference

test: $(VENV)/.test
	$(BIN)/pytest -n auto

# What was recorded must read the same on every Python. `test` holds the oldest to that.
test-newest: $(NEWEST)/.test
	$(NEWEST)/bin/python --version
	$(NEWEST)/bin/python -m pytest -n auto $(ON_EVERY_PYTHON)

# mypy and import-linter need the four folders laid out as the one package that the wheel installs.
lint: $(VENV)/.lint
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	rm -rf build/lint && mkdir -p build/lint
	cp -R idkmesh build/lint/idkmesh_ledger
	cp -R ledger schemas store build/lint/idkmesh_ledger
	MYPYPATH=build/lint $(BIN)/mypy -p idkmesh_ledger
	cd build/lint && ../../$(BIN)/lint-imports --no-cache --config ../../pyproject.toml

# After `lint`, whose copy of the package mypy reads.
lint-web: lint web/node_modules
	npm --prefix web run --silent lint
	MYPYPATH=build/lint:web/python $(BIN)/mypy -p page -m precompile

verifier: web/node_modules $(WHEELS)
	mkdir -p $(dir $(VERIFIER))
	node web/build.js $(WHEELS) $(VERIFIER)

# The page's share of `interop` and `test`. Needs Chromium and Firefox.
test-web: verifier $(VENV)/.test
	$(BIN)/pytest -m '' tests/web

bench-web: verifier $(VENV)/.test
	PYTHONPATH=tests $(BIN)/python benchmarks/verifier.py

interop: verifier grader-wheels
interop: $(TOOLS)/.lm-eval $(TOOLS)/.promptfoo $(TOOLS)/.windows
interop: $(VENV)/.test $(TOOLS)/.programs $(TOOLS)/.inspect
interop: $(TOOLS)/.release-1 $(TOOLS)/.release-2
	PATH="$(CURDIR)/$(BIN):$$PATH:$(TOOLS)/bin" $(BIN)/pytest -n 2 -m interop

# The libraries of examples/graders, which its tests freeze.
grader-wheels: $(TOOLS)/graders/math-verify $(TOOLS)/graders/bleu

$(TOOLS)/graders/math-verify: GRADER := math-verify==0.9.0
$(TOOLS)/graders/bleu: GRADER := sacrebleu==2.6.0
$(TOOLS)/graders/%:
	rm -rf $@.new
	$(PYTHON) $(PIP) download --only-binary :all: --dest $@.new $(GRADER)
	mv $@.new $@

# Windows's share of `interop`.
wine: $(VENV)/.test $(TOOLS)/.windows
	$(BIN)/pytest -m interop -raP tests/interop/test_wine.py

bench: $(VENV)/.bench $(TOOLS)/.programs $(TOOLS)/.hypercore $(TOOLS)/.release-1 $(TOOLS)/.release-2
	PATH="$(TOOLS)/node/bin:$$PATH" NODE_PATH="$(TOOLS)/hypercore/node_modules" \
		$(BIN)/python benchmarks/run.py $(ONLY)

bench-levels: $(VENV)/.test
	$(BIN)/python benchmarks/levels.py $(ONLY)

fuzz: $(VENV)/.fuzz
	PYTHONPATH=tests $(BIN)/python tests/fuzz/run.py $(FUZZ_SECONDS)

mutate: $(VENV)/.test
	nice $(BIN)/python tests/mutation/run.py $(ONLY)

$(VENV)/.product: pyproject.toml
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "Python 3.11 or newer is needed: make PYTHON=python3.11")'
	$(PYTHON) -m venv $(VENV)
	$(BIN)/python $(PIP) install --editable .
	touch $@

$(VENV)/.serve: $(VENV)/.product
	$(BIN)/python $(PIP) install --editable '.[serve]'
	touch $@

$(VENV)/.test $(VENV)/.lint $(VENV)/.bench $(VENV)/.fuzz: $(VENV)/.%: $(VENV)/.product
	$(BIN)/python $(PIP) install --editable '.[s3,serve,$*]'
	touch $@

# Inside the checkout, since an editable install is of one checkout alone.
$(NEWEST)/.test: pyproject.toml $(TOOLS)/.python
	$(TOOLS)/python/bin/python -m venv --clear $(NEWEST)
	$(NEWEST)/bin/python $(PIP) install --editable . hypothesis pytest pytest-xdist
	touch $@

# conda-forge's newest stable CPython. Delete this file to look for a newer one.
$(TOOLS)/.python:
	rm -rf $(TOOLS)/python
	micromamba create --yes --quiet --prefix $(TOOLS)/python --channel conda-forge 'python>=3.14'
	touch $@

# Both installers refuse a package whose digest is not the pinned one.
web/node_modules: web/package-lock.json
	cd web && npm ci --silent
	touch $@

$(WHEELS): web/requirements.txt
	rm -rf $@ $@.new
	$(PYTHON) $(PIP) download --require-hashes --no-deps --only-binary :all: --requirement $< \
		--platform pyemscripten_2026_0_wasm32 --python-version 3.14 --dest $@.new
	mv $@.new $@

$(TOOLS)/.programs: tests/interop/install.sh
	sh tests/interop/install.sh $(TOOLS)
	touch $@

# In an environment of its own, to show that its logs are read without it.
$(TOOLS)/.inspect: $(TOOLS)/.programs
	$(PYTHON) -m venv $(TOOLS)/inspect
	$(TOOLS)/inspect/bin/python $(PIP) install 'inspect-ai>=0.3.298,<0.4'
	ln -sf $(TOOLS)/inspect/bin/inspect $(TOOLS)/bin/inspect
	touch $@

$(TOOLS)/.windows: tests/interop/install-wine.sh pyproject.toml | $(VENV)/.product
	sh tests/interop/install-wine.sh $(TOOLS) $(BIN)/python
	touch $@

$(TOOLS)/.lm-eval:
	$(PYTHON) -m venv $(TOOLS)/lm-eval
	$(TOOLS)/lm-eval/bin/python $(PIP) install --no-compile 'lm-eval>=0.4.13,<0.5'
	mkdir -p $(TOOLS)/bin
	ln -sf ../lm-eval/bin/lm_eval $(TOOLS)/bin/lm_eval
	touch $@

# Its optional packages are model clients and browsers, apart from the build of its database.
$(TOOLS)/.promptfoo:
	npm install --silent --no-audit --ignore-scripts --omit=optional --prefix $(TOOLS)/promptfoo \
		promptfoo@0.121.20 @libsql/linux-$$(node -p process.arch)-gnu@0.5.29
	mkdir -p $(TOOLS)/bin
	ln -sf ../promptfoo/node_modules/.bin/promptfoo $(TOOLS)/bin/promptfoo
	touch $@

# From this repository's history, so a shallow clone needs `git fetch --unshallow` first.
# The source and pytest are for that commit's test helpers, which tests/released records with.
$(TOOLS)/.release-%:
	$(PYTHON) -m venv --clear $(TOOLS)/release-$*
	git archive --prefix=source/ --output=$(TOOLS)/release-$*/source.tar.gz $(RELEASE_$*)
	$(TOOLS)/release-$*/bin/python $(PIP) install $(TOOLS)/release-$*/source.tar.gz pytest
	mkdir -p $(TOOLS)/bin
	ln -sf ../release-$*/bin/idkmesh-ledger $(TOOLS)/bin/idkmesh-ledger-$*
	touch $@

# hypercore crashes on Node 20.
$(TOOLS)/.hypercore:
	micromamba create --yes --quiet --prefix $(TOOLS)/node --channel conda-forge 'nodejs>=22'
	PATH="$(TOOLS)/node/bin:$$PATH" npm install --silent --prefix $(TOOLS)/hypercore hypercore@11
	touch $@
