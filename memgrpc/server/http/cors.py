"""Lets the pages of the origins that `cors_origins` names call the HTTP port from a browser."""

import re

from memgrpc.errors import invalid, quoted
from memgrpc.server.http.port import HttpRequest, Reply

_ORIGIN = re.compile(r"[a-z][a-z0-9+.-]*://([a-z0-9_.-]+|\[[0-9a-f:]+\])(:[0-9]+)?")
_USUAL_PORT = re.compile(r"^(http://.*):80$|^(https://.*):443$")  # which browsers leave out
_TOKENS = re.compile(r"[\w, -]*", re.ASCII)


class Cors:
    def __init__(self, setting: str) -> None:
        self._origins = {_origin(text) for text in setting.replace(",", " ").split()}

    def allows(self, request: HttpRequest) -> bool:
        return request.headers.get("origin") in self._origins

    def headers(self, request: HttpRequest) -> dict[str, str]:
        """For every reply, or the page could not read why it was refused."""
        if not self.allows(request):
            return {}
        return {
            "access-control-allow-origin": request.headers["origin"],
            "access-control-expose-headers": "memgrpc-reason, memgrpc-field",
        }

    def preflight(self, request: HttpRequest) -> Reply | None:
        """A browser asks this, with no token, before it sends the request itself."""
        if request.method != "OPTIONS" or not self.allows(request):
            return None
        wanted = request.headers.get("access-control-request-headers", "")
        granted = {
            "access-control-allow-methods": "GET, POST, PUT, DELETE",
            "access-control-allow-headers": wanted if _TOKENS.fullmatch(wanted) else "",
            "access-control-max-age": "7200",
        }
        return Reply(200, b"", "text/plain", granted)


def _origin(text: str) -> str:
    # There is no wildcard: on a server with no tokens, it would show every memory to any page.
    if not _ORIGIN.fullmatch(origin := text.lower().removesuffix("/")):
        problem = f"holds {quoted(text)}; name each origin in full, as in https://app.example:8443"
        raise invalid("cors_origins", problem)
    return _USUAL_PORT.sub(r"\1\2", origin)
