import functools
import logging
import os
import uuid

import pytest

import memgrpc
from memgrpc.client.local import stop_server
from tests.support import require
from tests.support.postgres import Postgres, programs
from tests.support.server import Server

# Scripts in .ci run these, with environments of their own.
collect_ignore = ["coding_agents", "frameworks", "mem0_clients"]


def pytest_addoption(parser):
    parser.addoption(
        "--postgres", action="store_true", help="give each store a database of its own"
    )


def pytest_collection_modifyitems(config, items):
    if config.getoption("postgres"):
        items[:] = [item for item in items if not item.get_closest_marker("lmdb_only")]


@pytest.fixture(scope="session")
def postgres():
    require(programs(), "PostgreSQL's server programs")
    with Postgres(fsync="off") as server:
        yield server


@pytest.fixture(scope="session", autouse=True)
def _back_end(request):
    with pytest.MonkeyPatch.context() as patch:
        if request.config.getoption("postgres"):
            postgres = request.getfixturevalue("postgres")
            url_of = functools.cache(lambda folder: postgres.new_database())
            app, start = memgrpc._app, Server.__init__

            def opened(folder, settings):
                return app(folder, {"store": url_of(str(folder))} | settings)

            def served(self, data, *more, **settings):
                start(self, data, *more, **{"store": url_of(str(data))} | settings)

            patch.setattr(memgrpc, "_app", opened)
            patch.setattr(Server, "__init__", served)
        yield


@pytest.fixture(scope="session", autouse=True)
def _no_settings_from_the_environment():
    with pytest.MonkeyPatch.context() as patch:
        for name in [name for name in os.environ if name.startswith("MEMGRPC_")]:
            patch.delenv(name)
        yield


@pytest.fixture(autouse=True)
def _default_log_level():
    """A command that an earlier test ran in this process has set its own."""
    logging.getLogger("memgrpc").setLevel(logging.NOTSET)


@pytest.fixture(scope="session")
def server(tmp_path_factory):
    with Server(tmp_path_factory.mktemp("served"), http="127.0.0.1:0") as running:
        yield running


@pytest.fixture(scope="session")
def local(tmp_path_factory):
    with memgrpc.open(tmp_path_factory.mktemp("opened")) as client:
        yield client


@pytest.fixture(params=["grpc", "in process"])
def client(request):
    if request.param == "grpc":
        return request.getfixturevalue("server").client
    return request.getfixturevalue("local")


@pytest.fixture
def ana(client):
    """A scope that no other test uses."""
    return client.scope(user_id=f"ana-{uuid.uuid4()}", model_id="assistant")


@pytest.fixture
def offline(tmp_path):
    """A store of its own with no embedder, for tests that supply vectors or need none."""
    with memgrpc.open(tmp_path / "offline", embedder="none") as client:
        yield client


@pytest.fixture
def data(tmp_path):
    """A data folder whose background server, if a test starts one, is stopped afterwards."""
    yield tmp_path / "data"
    stop_server(tmp_path / "data")
