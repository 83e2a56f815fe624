"""The console: a static page that uses the JSON API as any other client would."""

from importlib.resources import files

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
        "/" if file.name == "index.html" else f"/console/{file.name}": Reply(
            200, file.read_bytes(), f"{kind}; charset=utf-8", {"content-security-policy": _POLICY}
        )
        for file in files(__name__).iterdir()
        if (kind := _TYPES.get(file.name.rpartition(".")[2]))
    }
