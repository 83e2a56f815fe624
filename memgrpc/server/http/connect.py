"""Every method as POST /SERVICE/METHOD, in the unary form of the Connect protocol."""

import base64
import json
import re
import time
from typing import Any

from google.protobuf import json_format
from google.protobuf.message import DecodeError

from memgrpc.api import METHODS, Method, Proto
from memgrpc.descriptors import is_repeated
from memgrpc.engine import Call
from memgrpc.errors import InvalidArgument, MemgrpcError, Unimplemented, invalid
from memgrpc.server.http.port import HttpRequest, Reply, json_reply
from memgrpc.server.pipeline import Pipeline
from memgrpc.server.status import error_info, plain_details

PREFIX = "/memgrpc.v1."
_BY_PATH = {method.path: method for method in METHODS.values()}
_JSON, _BINARY = "application/json", "application/proto"
_DEFAULT_MILLISECONDS = "600000"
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
        return _failure(Unimplemented("there is no such method"), 404)
    if given.method != "POST":
        return _failure(Unimplemented("a method is called by POST"), 405, allow="POST")
    if form not in (_JSON, _BINARY):
        return _failure(InvalidArgument(f"send the header Content-Type: {_JSON}"), 415)
    try:
        if given.headers.get("content-encoding", "identity") != "identity":
            raise Unimplemented("the only Content-Encoding is identity")
        timeout = given.headers.get("connect-timeout-ms", _DEFAULT_MILLISECONDS)
        if not re.fullmatch(r"[0-9]{1,10}", timeout):
            raise invalid("Connect-Timeout-Ms", "must be a number of at most 10 digits")
        deadline = time.monotonic() + int(timeout) / 1000
        call = Call(deadline, given.is_wanted, secret=given.secret, size=len(given.body))
        reply = pipeline.handle(_parsed(method, form, given.body), call)
    except MemgrpcError as error:
        return failure(error)
    if form == _BINARY:
        return Reply(200, reply.SerializeToString(), _BINARY)
    return Reply(200, json_format.MessageToJson(reply, indent=None, ensure_ascii=False).encode())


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


def _parsed(method: Method, form: str, body: bytes) -> Proto:
    try:
        if form == _BINARY:
            return method.request.FromString(body)
        text = body.decode("utf-8-sig").strip() or "{}"
        _check_shape("it", json.loads(text), method.request.DESCRIPTOR)
        return json_format.Parse(text, method.request())
    except (json_format.Error, DecodeError, ValueError, TypeError, RecursionError) as error:
        cause = " ".join(str(error).split())[:600]
        raise InvalidArgument(f"the body is not a {method.request.__name__}: {cause}") from None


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
    info = error_info(error)
    detail = {
        "type": info.DESCRIPTOR.full_name,
        "value": base64.b64encode(info.SerializeToString()).decode().rstrip("="),
        "debug": json_format.MessageToDict(info),
    }
    body = {"code": error.code.lower(), "message": str(error), "details": [detail]}
    return Reply(status, json.dumps(body).encode(), headers=headers | plain_details(error))
