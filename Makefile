PYTHON ?= python3
BIN := .venv/bin
BUF := npx --yes @bufbuild/buf@1.76.0
# Generated code refuses a runtime older than its generator, so use the oldest that is supported.
GENERATOR := grpcio-tools==1.76.0
PROTOS := $(shell find proto -name '*.proto' | sort)
COMPILED := $(wildcard csrc/* memgrpc/search/*.pyx)

.PHONY: serve test lint proto clean

serve: .venv/installed
	exec $(BIN)/memgrpc serve $(ARGS)

test: .venv/installed
	$(BIN)/pytest $(ARGS)

lint: .venv/linters .venv-protoc/installed
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	PATH="$(BIN):$$PATH" cython-lint memgrpc/search/*.pyx
	$(BIN)/lint-imports
	$(BUF) lint
	rm -rf build/generated && mkdir -p build/generated
	$(call generate,build/generated)
	for package in memgrpc/v1 memgrpc/store/v1; do \
	  diff -r -x __init__.py -x __pycache__ build/generated/$$package $$package \
	    || { echo "Generated code is out of date: run make proto"; exit 1; }; \
	done

proto: .venv-protoc/installed
	$(call generate,.)

clean:
	rm -rf .venv .venv-protoc build dist *.egg-info memgrpc/search/*.so

define generate
.venv-protoc/bin/python -m grpc_tools.protoc -Iproto --python_out=$1 --pyi_out=$1 $(PROTOS)
.venv-protoc/bin/python -m grpc_tools.protoc -Iproto --grpc_python_out=$1 \
  $(shell grep -l '^service ' $(PROTOS))
endef

.venv/installed: pyproject.toml setup.py $(COMPILED)
	test -x $(BIN)/pip || $(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet 'pip>=25.1'
	$(BIN)/pip install --quiet --editable '.[all]' --group test
	touch $@

.venv/linters: .venv/installed
	$(BIN)/pip install --quiet --group lint
	touch $@

.venv-protoc/installed:
	$(PYTHON) -m venv .venv-protoc
	.venv-protoc/bin/pip install --quiet '$(GENERATOR)'
	touch $@
