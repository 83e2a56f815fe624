"""Says what to install when only memgrpc-client is there, which has no server and no commands."""

from importlib.util import find_spec

from memgrpc.errors import FailedPrecondition


def require_full_package(what: str) -> None:
    if find_spec("memgrpc.server") is None:
        raise FailedPrecondition(
            f"{what} needs the server, and only memgrpc-client is installed. Use memgrpc.connect "
            'to reach a server elsewhere, or run `pip install ".[all]"` in a clone of memgrpc'
        )
