"""Every method as POST /SERVICE/METHOD, in the Connect protocol."""

import base64
import json
import math
import re
import struct
import time
from collections import Counter
from collections.abc import AsyncGenerator
from concurrent.futures import Executor
from contextlib import closing
from functools import partial
from typing import Any

from google.protobuf import json_format
from google.protobuf.message import DecodeError

from memgrpc.api import METHODS, Method, Proto
from memgrpc.descriptors import is_repeated
from memgrpc.engine import Call
from memgrpc.errors import InvalidArgument, MemgrpcError, Unimplemented, invalid, quoted
from memgrpc.server.async_stream import AsyncStream
from memgrpc.server.http.compression import Unpacker
from memgrpc.server.http.port import HttpRequest, Reply, json_reply
from memgrpc.server.pipeline import Pipeline
from memgrpc.server.room import SMALL
from memgrpc.server.status import error_info, plain_details
from memgrpc.server.streams import Stream
from memgrpc.surrogates import well_formed

PREFIX = "/memgrpc.v1."
_BY_PATH = {method.path: method for method in METHODS.values()}
_JSON, _BINARY = "application/json", "application/proto"
_STREAMED = {"application/connect+json": _JSON, "application/connect+proto": _BINARY}
_ENVELOPE = struct.Struct(">BI")  # before each message of a stream: its flags and its size
_IS_PACKED, _IS_END = 1, 2
_DEFAULT_SECONDS = 600
STATUSES = {
    "INVALID_ARGUMENT": 400,
    "FAILED_PRECONDITION": 400,
    "OUT_OF_RANGE": 400,
    "UNAUTHENTICATED": 401,
    "PERMISSION_DENIED": 403,
    "NOT_FOUND": 404,
    "ALREADY_EXISTS": 409,
    "ABORTED": 409,
    "RESOURCE_EXHAUSTED": 429,
    "UNIMPLEMENTED": 501,
    "UNAVAILABLE": 503,
    "DEADLINE_EXCEEDED": 504,
}
_CODES = {403: "permission_denied", 408: "deadline_exceeded", 413: "invalid_argument"}


def answer(pipeline: Pipeline, given: HttpRequest) -> Reply:
    method = _BY_PATH.get(given.path)
    form = given.headers.get("content-type", "").partition(";")[0].strip().lower()
    if method is None:
        problem = f"there is no method at {quoted(given.path, 200)}; /openapi.json lists them"
        return _failure(Unimplemented(problem), 404)
    if given.method != "POST":
        return _failure(Unimplemented("a method is called by POST"), 405, allow="POST")
    if method.streams and form in _STREAMED:
        replies = partial(_streamed, pipeline, method, _STREAMED[form], given, given.body)
        return Reply(200, b"", form, pieces=replies)
    if form not in (_JSON, _BINARY):
        return _failure(InvalidArgument(f"send the header Content-Type: {_JSON}"), 415)
    try:
        call = _call(given, _DEFAULT_SECONDS)
        request = _parsed(method, form, given.body)
        if form == _BINARY:
            return Reply(200, pipeline.handle_encoded(request, call), form)
        return Reply(200, _encoded(pipeline.handle(request, call), form))
    except MemgrpcError as error:
        return failure(error)


def failure(error: MemgrpcError) -> Reply:
    return _failure(error, STATUSES.get(error.code, 500))


def method_name(path: str) -> str:
    """Empty if the path is no method's."""
    return _BY_PATH[path].name if path in _BY_PATH else ""


def refusal(status: int, problem: str) -> Reply:
    """For a request that does not reach a method."""
    return json_reply(
        status, {"code": _CODES.get(status, "resource_exhausted"), "message": problem}
    )


def _call(given: HttpRequest, default_seconds: float) -> Call:
    timeout = given.headers.get("connect-timeout-ms")
    if timeout is not None and not re.fullmatch(r"[0-9]{1,10}", timeout):
        raise invalid("Connect-Timeout-Ms", "must be a number of at most 10 digits")
    deadline = time.monotonic() + (int(timeout) / 1000 if timeout else default_seconds)
    return Call(deadline, given.is_wanted, secret=given.secret, size=len(given.body))


async def _streamed(
    pipeline: Pipeline,
    method: Method,
    form: str,
    given: HttpRequest,
    body: bytes,
    threads: Executor,
) -> AsyncGenerator[bytes]:
    """The status is 200 whatever happens, and the last message holds any error."""
    end: dict[str, Any] = {}
    try:
        request = _parsed(method, form, _unwrapped(given, body))
        begin = partial(Stream, pipeline, request, _call(given, math.inf))
        with closing(AsyncStream(begin, threads)) as stream:
            while True:
                yield _wrapped(0, _encoded(await stream.read(), form))
                if request.once:
                    break
    except MemgrpcError as error:
        end["error"] = _error_body(error)
    yield _wrapped(_IS_END, json.dumps(end).encode())


def _wrapped(flags: int, message: bytes) -> bytes:
    return _ENVELOPE.pack(flags, len(message)) + message


def _unwrapped(given: HttpRequest, body: bytes) -> bytes:
    flags, message = int.from_bytes(body[:1]), body[_ENVELOPE.size :]
    if flags not in (0, _IS_PACKED) or body != _wrapped(flags, message):
        raise InvalidArgument("the body must be one message, after a byte of flags and its size")
    encoding = given.headers.get("connect-content-encoding", "identity") if flags else "identity"
    message = Unpacker(encoding).unpack(message, SMALL, is_last=True)
    if len(message) > SMALL:
        raise InvalidArgument(f"the request of a stream is past {SMALL:,} bytes")
    return message


def _encoded(reply: Proto, form: str) -> bytes:
    if form == _BINARY:
        return bytes(reply.SerializeToString())
    return json_format.MessageToJson(reply, indent=None, ensure_ascii=False).encode()


def _parsed(method: Method, form: str, body: bytes) -> Proto:
    try:
        if form == _BINARY:
            return method.request.FromString(body)
        text = body.decode("utf-8-sig").strip() or "{}"
        value = well_formed(json.loads(text, object_pairs_hook=_without_repeats))
        _check_shape("it", value, method.request.DESCRIPTOR)
        return json_format.ParseDict(value, method.request())
    except (json_format.Error, DecodeError, ValueError, TypeError, RecursionError) as error:
        cause = " ".join(str(error).split())[:600]
        raise InvalidArgument(f"the body is not a {method.request.__name__}: {cause}") from None


def _without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    if len(found := dict(pairs)) < len(pairs):
        [(key, _)] = Counter(key for key, _ in pairs).most_common(1)
        raise ValueError(f"the key {quoted(key)} is given twice")
    return found


def _check_shape(name: str, value: Any, message: Any) -> None:
    """What protobuf's parser takes for something else, or misquotes."""
    if message.full_name == "google.protobuf.Timestamp":
        if not (isinstance(value, str) and "T" in value):
            raise ValueError(f"{name} must be a time like 2025-01-31T09:00:00Z")
    elif not message.full_name.startswith("google.") and not message.GetOptions().map_entry:
        if not isinstance(value, dict):
            raise ValueError(f"{name} must be a JSON object")
        for key, given in value.items():
            field = message.fields_by_camelcase_name.get(key) or message.fields_by_name.get(key)
            if field and field.message_type and given is not None:
                for item in given if is_repeated(field) and isinstance(given, list) else [given]:
                    _check_shape(key, item, field.message_type)


def _failure(error: MemgrpcError, status: int, **headers: str) -> Reply:
    body = json.dumps(_error_body(error)).encode()
    return Reply(status, body, headers=headers | plain_details(error))


def _error_body(error: MemgrpcError) -> dict[str, Any]:
    info = error_info(error)
    detail = {
        "type": info.DESCRIPTOR.full_name,
        "value": base64.b64encode(info.SerializeToString()).decode().rstrip("="),
        "debug": json_format.MessageToDict(info),
    }
    return {"code": error.code.lower(), "message": str(error), "details": [detail]}
