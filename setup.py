"""Builds the compiled modules, and ships the proto files inside the package."""

from pathlib import Path

from Cython.Build import cythonize
from setuptools import Extension, find_packages, setup

# No -march flag: each kernel names its own instruction set and is chosen at run time.
# Fused multiply-add is off so that scores, and so ties, are the same on every CPU.
# With its symbols hidden, a module calls its own functions directly, and may inline them.
FLAGS = ["-O3", "-ffp-contract=off", "-fvisibility=hidden"]

# Each Cython module, with the folders of csrc/ that are compiled into it.
MODULES = {
    "memgrpc.models._bert": ["encoder"],
    "memgrpc.search._bm25": [],
    "memgrpc.search._ranking": ["search"],
    "memgrpc.search._scan": ["scan"],
    "memgrpc.search._table": [],
    "memgrpc.search._wire": [],
    "memgrpc.store._fields": [],
    "memgrpc.store._int8": [],
    "memgrpc.text._reader": ["text"],
    "memgrpc.text._words": [],
}


def extension(module: str, folders: list[str]) -> Extension:
    sources = sorted(str(path) for name in folders for path in Path("csrc", name).glob("*.c"))
    headers = [str(path) for name in folders for path in Path("csrc", name).glob("*.h")]
    return Extension(
        module,
        [f"{module.replace('.', '/')}.pyx", *sources],
        include_dirs=["csrc"],
        depends=headers,
        extra_compile_args=FLAGS,
    )


setup(
    packages=[*find_packages(include=["memgrpc*"]), "memgrpc.proto.memgrpc.v1"],
    package_dir={"memgrpc.proto.memgrpc.v1": "proto/memgrpc/v1"},
    package_data={
        "": ["*.pyi", "*.proto", "py.typed", "*.sql", "*.json"],
        "memgrpc.server.http.console": ["*.html", "*.svg", "**/*.css", "**/*.js"],
    },
    include_package_data=False,
    ext_modules=cythonize([extension(*each) for each in MODULES.items()], build_dir="build/cython"),
    options={"build_ext": {"parallel": "2"}},
)
