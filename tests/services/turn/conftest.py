import uuid

import pytest

import memgrpc


@pytest.fixture(scope="module")
def wordy(tmp_path_factory):
    with memgrpc.open(tmp_path_factory.mktemp("turns"), embedder="none") as client:
        yield client


@pytest.fixture
def bo(wordy):
    """A scope of its own, in a store with no embedder."""
    return wordy.scope(str(uuid.uuid4()), "assistant")
