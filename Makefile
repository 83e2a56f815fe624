PYTHON ?= python3
BIN := .venv/bin
BUF := npx --yes @bufbuild/buf@1.76.0
# Generated code refuses a runtime older than its generator, so use the oldest that is supported.
GENERATOR := grpcio-tools==1.71.0
RELEASED_API := proto/released.binpb
PROTOS := $(shell find proto -name '*.proto' | sort)
COMPILED := $(wildcard csrc/*/* memgrpc/*/*.pyx memgrpc/*/*.pxd)

.PHONY: serve test lint proto release-api clean

serve: .venv/installed
	exec $(BIN)/memgrpc serve $(ARGS)

test: .venv/installed .venv-lightagent/installed
	$(BIN)/pytest --numprocesses 2 --dist loadfile $(ARGS)

lint: .venv/linters .venv-protoc/installed
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	PATH="$(BIN):$$PATH" cython-lint memgrpc/*/*.pyx
	$(BIN)/lint-imports
	$(BUF) lint
	$(BUF) breaking --against $(RELEASED_API)
	rm -rf build/generated && mkdir -p build/generated/docs
	$(call generate,build/generated)
	for package in memgrpc/v1 memgrpc/store/v1 docs/api.md; do \
	  diff -r -x __init__.py -x __pycache__ build/generated/$$package $$package \
	    || { echo "Generated code is out of date: run make proto"; exit 1; }; \
	done

proto: .venv-protoc/installed
	$(call generate,.)

# Adds what is new to the API that later changes must not break.
release-api:
	$(BUF) breaking --against $(RELEASED_API)
	$(BUF) build --exclude-source-info -o $(RELEASED_API)

clean:
	rm -rf .venv .venv-* build dist *.egg-info memgrpc/*/*.so

define generate
.venv-protoc/bin/python -m grpc_tools.protoc -Iproto --python_out=$1 --pyi_out=$1 $(PROTOS)
.venv-protoc/bin/python -m grpc_tools.protoc -Iproto --grpc_python_out=$1 \
  $(shell grep -l '^service ' $(PROTOS))
mkdir -p build
.venv-protoc/bin/python -m grpc_tools.protoc -Iproto --include_source_info -o build/api.binpb $(PROTOS)
PYTHONPATH=. .venv-protoc/bin/python proto/reference.py build/api.binpb >$1/docs/api.md
PYTHONPATH=. .venv-protoc/bin/python proto/openapi.py build/api.binpb >$1/memgrpc/v1/openapi.json
endef

.venv/installed: pyproject.toml setup.py $(COMPILED)
	test -x $(BIN)/pip || $(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet 'pip>=25.1'
	$(BIN)/pip install --quiet --editable '.[all]' --group test
	touch $@

.venv/linters: .venv/installed
	$(BIN)/pip install --quiet --group lint
	touch $@

# LightAgent pins old versions of packages that the other tests need.
.venv-lightagent/installed:
	$(PYTHON) -m venv .venv-lightagent
	.venv-lightagent/bin/pip install --quiet 'lightagent==0.11.*' grpcio googleapis-common-protos
	touch $@

.venv-protoc/installed:
	$(PYTHON) -m venv .venv-protoc
	.venv-protoc/bin/pip install --quiet '$(GENERATOR)'
	touch $@
