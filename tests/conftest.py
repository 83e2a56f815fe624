import os
import uuid

import pytest

import memgrpc
from bench.harness import Server
from memgrpc.client.local import stop_server


@pytest.fixture(scope="session", autouse=True)
def _no_settings_from_the_environment():
    with pytest.MonkeyPatch.context() as patch:
        for name in [name for name in os.environ if name.startswith("MEMGRPC_")]:
            patch.delenv(name)
        yield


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
