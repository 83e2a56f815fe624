"""Posts JSON to a model's HTTP endpoint."""

import json
import urllib.error
import urllib.request
from collections.abc import Callable
from email.utils import parsedate_to_datetime
from http.client import HTTPException
from time import time
from typing import Any
from urllib.parse import urlsplit

from memgrpc.addresses import is_loopback
from memgrpc.errors import invalid
from memgrpc.models.files import ModelError


class HttpError(ModelError):
    def __init__(self, message: str, status: int, retry_after: float) -> None:
        super().__init__(message)
        self.status, self.retry_after = status, retry_after


class _NoRedirects(urllib.request.HTTPRedirectHandler):
    """A redirect would carry the key to wherever it points."""

    def redirect_request(self, *arguments: Any) -> None:
        return None


class Endpoint:
    def __init__(self, setting: str, url: str, key: str, full_path: Callable[[str], str]) -> None:
        """The settings are named after `setting`. full_path completes the path of a base URL."""
        parts = urlsplit(url)
        if parts.scheme not in ("http", "https") or not parts.hostname or parts.username:
            raise invalid(
                f"{setting}_url", "must be an http:// or https:// address with no user name"
            )
        if not (key.isascii() and key.isprintable()):
            raise invalid(f"{setting}_api_key", "may hold printable ASCII only")
        path = full_path(parts.path.rstrip("/") or "/v1")
        self._setting, self._url = setting, parts._replace(path=path).geturl()
        self.name = f"{parts.netloc}{path}"  # without the query, which may hold a secret
        self._headers = {"Content-Type": "application/json"}
        if key:
            self._headers["Authorization"] = f"Bearer {key}"
        proxies = urllib.request.ProxyHandler({} if is_loopback(parts.hostname) else None)
        self._opener = urllib.request.build_opener(proxies, _NoRedirects)

    def post(self, body: dict[str, Any], timeout: float) -> bytes:
        request = urllib.request.Request(self._url, json.dumps(body).encode(), self._headers)
        try:
            with self._opener.open(request, timeout=timeout) as response:
                return bytes(response.read())
        except urllib.error.HTTPError as error:
            # Its body is left out, since it may quote a user's text or the key.
            hints = {
                401: f": check {self._setting}_api_key",
                404: f": check that it has {body['model']}",
            }
            problem = f"{self.name} answered HTTP {error.code}{hints.get(error.code, '')}"
            raise HttpError(problem, error.code, _seconds(error.headers["Retry-After"])) from None
        except (OSError, HTTPException) as error:
            raise ModelError(f"no answer from {self.name}: {error}") from None


def _seconds(retry_after: str | None) -> float:
    try:
        if retry_after and retry_after.strip()[:1].isdigit():
            return float(retry_after)
        return parsedate_to_datetime(retry_after).timestamp() - time() if retry_after else 0
    except ValueError:
        return 0
