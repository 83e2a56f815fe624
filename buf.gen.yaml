# `buf generate` writes the code that the clients in examples/ use. Keep the languages that you need.
version: v2
clean: true
inputs:
  - directory: proto
    paths: [proto/memgrpc/v1]
plugins:
  - local: protoc-gen-go
    out: examples/go/gen
    opt: paths=source_relative
  - local: protoc-gen-go-grpc
    out: examples/go/gen
    opt: paths=source_relative
  - protoc_builtin: java
    out: examples/java/gen
  - local: grpc_java_plugin
    out: examples/java/gen
  - local: examples/typescript/node_modules/.bin/protoc-gen-es
    out: examples/typescript/gen
    opt: [target=ts, import_extension=js]
