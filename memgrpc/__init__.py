"""Long-term memory for AI agents.

`connect` reaches a server, and `open` runs the same services in this process.
"""

import os
from importlib import import_module

from memgrpc import errors
from memgrpc.version import VERSION

TYPE_CHECKING = False  # not from typing, which a coding agent's hook has no time to import
if TYPE_CHECKING:
    from typing import Any

    from memgrpc.client.asynchronous import AsyncClient, AsyncScope, connect_async
    from memgrpc.client.blocking import Client, Scope, connect
    from memgrpc.server.app import App

__version__ = VERSION
__all__ = [
    "AsyncClient",
    "AsyncScope",
    "Client",
    "Scope",
    "connect",
    "connect_async",
    "errors",
    "open",
    "open_async",
]


def open(folder: str | os.PathLike[str] | None = None, **settings: "Any") -> "Client":
    """Opens a data folder in this process, which holds it until the client is closed.

    Keyword arguments are the server's settings, and `config` names a TOML file of them.
    """
    app = _app(folder, settings)
    from memgrpc.client.blocking import Client
    from memgrpc.server.in_process import Opened

    return Client(Opened(app), retry_seconds=0)


def open_async(folder: str | os.PathLike[str] | None = None, **settings: "Any") -> "AsyncClient":
    """Like `open`, with methods to await."""
    app = _app(folder, settings)
    from memgrpc.client.asynchronous import AsyncClient
    from memgrpc.server.in_process import AsyncOpened

    return AsyncClient(AsyncOpened(app), retry_seconds=0)


def _app(folder: str | os.PathLike[str] | None, settings: dict[str, "Any"]) -> "App":
    from memgrpc.full_package import require_full_package

    require_full_package("memgrpc.open")
    from memgrpc.server.app import App
    from memgrpc.settings import load_settings

    return App(load_settings(**{"data": folder} | settings))


def __getattr__(name: str) -> "Any":
    """The clients are imported on first use, so that a command pays only for what it needs."""
    if name not in __all__:
        raise AttributeError(f"module 'memgrpc' has no attribute {name!r}")
    module = "asynchronous" if "async" in name.lower() else "blocking"
    return getattr(import_module(f"memgrpc.client.{module}"), name)
