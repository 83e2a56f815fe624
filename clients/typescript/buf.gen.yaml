# `npm pack` runs this, so the package always has the API of the tree that it was packed from.
version: v2
clean: true
inputs:
  - directory: ../../proto
    paths: [../../proto/memgrpc/v1]
plugins:
  - local: protoc-gen-es
    out: src/gen
    opt: [target=ts, import_extension=js]
