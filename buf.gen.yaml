# `buf generate` writes the code that the Java example uses. The clients in clients/ need no such step.
version: v2
clean: true
inputs:
  - directory: proto
    paths: [proto/memgrpc/v1]
plugins:
  - protoc_builtin: java
    out: examples/java/gen
  - local: grpc_java_plugin
    out: examples/java/gen
