"""Decides who a call is from, and whether that token may make it."""

import threading
import time
from collections.abc import Iterator

from memgrpc.api import METHODS, Method, Proto, enum_word
from memgrpc.errors import PermissionDenied, ResourceExhausted, quoted
from memgrpc.services.core import Core
from memgrpc.services.core.call import Call
from memgrpc.v1.access_pb2 import (
    ACCESS_LEVEL_ADMIN,
    ACCESS_LEVEL_READ,
    ACCESS_LEVEL_WRITE,
    AccessLevel,
    Token,
)

_READS = ("Get", "List", "Search", "Read", "Recall", "Reflect", "Find", "BuildContext", "Export")
_WRITES = (
    *("Create", "BatchCreate", "Update", "Delete", "Append", "Log", "Insert", "Flush"),
    *("Add", "Remove", "Sync", "Push", "Import"),
)
_OF_NAMESPACES = ("workspace", "file", "profile_config")  # among the values of a Record


def _level(method: Method) -> int:
    """By the method's verb. One with a verb that is not listed needs an admin."""
    if method.service.endswith(".AccessService"):
        return ACCESS_LEVEL_ADMIN
    if method.name.startswith(_READS):
        return ACCESS_LEVEL_READ
    is_write = method.name.startswith(_WRITES)
    return ACCESS_LEVEL_WRITE if is_write else ACCESS_LEVEL_ADMIN


LEVELS = {request: _level(method) for request, method in METHODS.items()}


class Guard:
    def __init__(self, core: Core) -> None:
        self._tokens, self._rate = core.tokens, core.settings.rate_limit
        self._lock = threading.Lock()
        self._busy_until: dict[str, float] = {}  # by token: when its allowance is whole again

    def admit(self, request: Proto, call: Call) -> None:
        """Also gives the request the token's namespace and user where it names none."""
        if call.is_owner and not call.secret:
            return
        actor, call.actor = call.actor, "unknown"  # for the log, if it is refused
        token = self._tokens.find(call.secret)
        if token is None:
            call.actor = actor
            return
        call.token, call.actor, call.is_owner = token, token.id, False
        if token.level < (needed := LEVELS[type(request)]):
            has, needs = (
                enum_word("AccessLevel", AccessLevel.Name(n)) for n in (token.level, needed)
            )
            name = METHODS[type(request)].name
            raise PermissionDenied(f"{name} needs {needs} access, and the token has {has}")
        for field, target, is_of_user in _targets(request):
            _bind(token, field, target, is_of_user)
        if self._rate:
            self._spend(token)

    def _spend(self, token: Token) -> None:
        """A second's worth of calls may come at once."""
        now, cost = time.monotonic(), 1 / self._rate
        with self._lock:
            busy_until = max(now, self._busy_until.get(token.id, now))
            if busy_until > now and busy_until + cost > now + 1:
                problem = f"the token is past its rate_limit of {self._rate:g} calls a second"
                raise ResourceExhausted(problem, reason="RATE_LIMITED")
            self._busy_until[token.id] = busy_until + cost


def _targets(request: Proto) -> Iterator[tuple[str, Proto, bool]]:
    """Each message that names a namespace, and whether what it reaches belongs to one user."""
    fields = request.DESCRIPTOR.fields_by_name
    if "scope" in fields:
        yield "scope.", request.scope, True
    if "namespace" in fields:
        yield "", request, "user_id" in fields
    if "workspace" in fields:
        yield "workspace.", request.workspace, False
    if "workspaces" in fields and request.workspaces:
        yield "scope.", request.scope, False
    if "query" in fields:
        for at, scope in enumerate(request.query.further_scopes):
            yield f"query.further_scopes[{at}].", scope, True
    if "records" in fields:
        for at, record in enumerate(request.records):
            is_of_user = record.WhichOneof("value") not in _OF_NAMESPACES
            yield f"records[{at}].scope.", record.scope, is_of_user


def _bind(token: Token, field: str, target: Proto, is_of_user: bool) -> None:
    if token.user_id and not is_of_user:
        raise PermissionDenied("the token is bound to one user, and this belongs to the namespace")
    for name in ("namespace", "user_id") if token.user_id else ("namespace",):
        own, given = getattr(token, name), getattr(target, name)
        if given not in ("", own):
            problem = f"{field}{name} is {quoted(given)}, and the token is bound to {quoted(own)}"
            raise PermissionDenied(problem, field=field + name)
        # An erasure must name its user itself.
        if not (name == "user_id" and target.DESCRIPTOR.name == "EraseUserRequest"):
            setattr(target, name, own)
