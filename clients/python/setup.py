"""Packs the part of the repository's `memgrpc` folder that a client needs."""

from setuptools import find_packages, setup

SOURCE = "../../memgrpc"
PARTS = find_packages(
    SOURCE,
    include=["client*", "integrations*", "v1"],
    exclude=["integrations.mcp*", "integrations.coding_agents"],  # which only the commands start
)

setup(
    package_dir={"memgrpc": SOURCE},
    packages=["memgrpc", *(f"memgrpc.{part}" for part in PARTS)],
    package_data={"": ["*.pyi", "py.typed"]},
    include_package_data=False,
)
