"""The console: a static page that uses the JSON API as any other client would."""

from collections.abc import Iterator
from importlib.resources import files
from importlib.resources.abc import Traversable

from memgrpc.server.http.port import Reply

_TYPES = {"html": "text/html", "css": "text/css", "js": "text/javascript", "svg": "image/svg+xml"}
# Nothing from outside, no inline script, and no way to turn a string into markup.
_POLICY = (
    "default-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'; "
    "require-trusted-types-for 'script'"
)


def console_files() -> dict[str, Reply]:
    """By path."""
    return {
        "/" if file.name == "index.html" else path: Reply(
            200, file.read_bytes(), f"{kind}; charset=utf-8", {"content-security-policy": _POLICY}
        )
        for path, file in _walk("/console", files(__name__))
        if (kind := _TYPES.get(file.name.rpartition(".")[2]))
    }


def _walk(path: str, folder: Traversable) -> Iterator[tuple[str, Traversable]]:
    for item in folder.iterdir():
        own = f"{path}/{item.name}"
        yield from _walk(own, item) if item.is_dir() else [(own, item)]
