"""Packs the part of the repository's `memgrpc` folder that a client needs."""

import tomllib
from pathlib import Path

from setuptools import find_packages, setup

SOURCE = "../../memgrpc"
PARTS = find_packages(
    SOURCE,
    include=["client*", "integrations*", "v1"],
    exclude=["integrations.mcp*", "integrations.coding_agents"],  # which only the commands start
)
EXTRAS = tomllib.loads(Path("../../pyproject.toml").read_text())["project"]["optional-dependencies"]
SERVER_EXTRAS = ("models", "mcp", "postgres", "all")

setup(
    package_dir={"memgrpc": SOURCE},
    packages=["memgrpc", *(f"memgrpc.{part}" for part in PARTS)],
    package_data={"": ["*.pyi", "py.typed"]},
    include_package_data=False,
    extras_require={name: needs for name, needs in EXTRAS.items() if name not in SERVER_EXTRAS},
)
