PYTHON ?= python3
BIN := .venv/bin
READY := .venv/.installed

.PHONY: demo test lint install

demo: $(READY)
	$(BIN)/carotid demo

test: $(READY)
	$(BIN)/pytest --numprocesses=auto --maxprocesses=4

lint: $(READY)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

install: $(READY)

# PyTorch's CPU build is looked for where pip already looks, and then at PyTorch's own index, since the build that
# PyPI has for Linux brings gigabytes of CUDA. On other systems PyPI's is the CPU build.
TORCH := $(shell grep '^torch==' constraints.txt)
PIP := $(BIN)/pip install --quiet --constraint constraints.txt

$(READY): pyproject.toml constraints.txt
	$(PYTHON) -m venv .venv
	if [ "$$(uname)" = Linux ]; then \
		$(PIP) '$(TORCH)+cpu' || $(PIP) --no-deps --index-url https://download.pytorch.org/whl/cpu '$(TORCH)+cpu'; \
	fi
	$(PIP) --editable '.[train,cluster,dev]'
	touch $@
