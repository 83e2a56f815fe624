"""Builds the compiled search core, and ships the proto files inside the package."""

from pathlib import Path

from Cython.Build import cythonize
from setuptools import Extension, find_packages, setup

# No -march flag: each kernel names its own instruction set and is chosen at run time.
# Fused multiply-add is off so that scores, and so ties, are the same on every CPU.
FLAGS = ["-O3", "-ffp-contract=off"]

extensions = [
    Extension("memgrpc.search._bm25", ["memgrpc/search/_bm25.pyx"], extra_compile_args=FLAGS),
    Extension(
        "memgrpc.search._scan",
        ["memgrpc/search/_scan.pyx", *sorted(map(str, Path("csrc").glob("*.c")))],
        include_dirs=["csrc"],
        depends=["csrc/dot.h"],
        extra_compile_args=FLAGS,
    ),
]

setup(
    packages=[*find_packages(include=["memgrpc*"]), "memgrpc.proto.memgrpc.v1"],
    package_dir={"memgrpc.proto.memgrpc.v1": "proto/memgrpc/v1"},
    package_data={
        "": ["*.pyi", "*.proto", "py.typed", "*.sql", "*.json", "*.html", "*.css", "*.js", "*.svg"]
    },
    include_package_data=False,
    ext_modules=cythonize(extensions, build_dir="build/cython"),
)
