"""A pytest plugin for check-released. It gives the release's tests only servers of SERVER_TREE."""

import inspect
import os
from pathlib import Path

import memgrpc
from bench.harness import Server
from memgrpc.client.local import connect_local

# These reach into the server's process, which here is another one.
INSIDE = ("pipeline_of", "monkeypatch", "open_async")

start = Server.__init__


def start_new_server(self, data, env=None, **settings):
    # The working folder holds the release, and must stay off the import path.
    tree = {"PYTHONPATH": os.environ["SERVER_TREE"], "PYTHONSAFEPATH": "1"}
    start(self, data, (env or os.environ) | tree, **settings)


def open_through_a_server(folder, **settings):
    """The private socket makes its caller the owner, as `open` does."""
    flags = {name: None if value is True else value for name, value in settings.items()}
    server = Server(folder, **flags)
    client = connect_local(Path(folder))
    close = client.close
    client.close = lambda: (close(), server.stop())
    return client


def pytest_configure():
    assert Path(memgrpc.__file__).is_relative_to(Path.cwd()), "this is not the released client"
    Server.__init__, memgrpc.open = start_new_server, open_through_a_server


def pytest_collection_modifyitems(items):
    items[:] = [
        item
        for item in items
        if "in process" not in item.name
        and not any(word in inspect.getsource(item.function) for word in INSIDE)
    ]
