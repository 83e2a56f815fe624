"""Decides who a call is from, and whether that token may make it."""

from memgrpc.api import Method, Proto, enum_word
from memgrpc.engine import Call
from memgrpc.engine.tokens import token_in
from memgrpc.errors import FailedPrecondition, PermissionDenied, quoted
from memgrpc.store.contract import Snapshot
from memgrpc.v1.access_pb2 import AccessLevel, Token


def check_declared(method: Method) -> None:
    """Access is never guessed, so a method that leaves it open to doubt cannot be served."""
    rule = method.rule
    if not rule.access or not rule.HasField("writes") or bool(rule.scopes) == rule.server_wide:
        raise FailedPrecondition(
            f"{method.path} needs an option (rule) with access, writes, and scopes or server_wide"
        )
    if rule.writes != ("request_id" in method.request.DESCRIPTOR.fields_by_name):
        raise FailedPrecondition(f"{method.path} needs a request_id if, and only if, it writes")


def identify(call: Call, system: Snapshot) -> None:
    """Gives the call its token, unless it needs none."""
    if call.secret or not call.is_owner:
        actor, call.actor = call.actor, "unknown"  # for the log, if it is refused
        if token := token_in(system, call.secret):
            call.token, actor, call.is_owner = token, token.id, False
        call.actor = actor


def authorise(method: Method, request: Proto, token: Token) -> None:
    """Also gives the request the token's namespace and user where it names none."""
    if token.level < method.rule.access:
        has, needs = (
            enum_word("AccessLevel", AccessLevel.Name(level))
            for level in (token.level, method.rule.access)
        )
        raise PermissionDenied(f"{method.name} needs {needs} access, and the token has {has}")
    if token.user_id and method.reaches_shared(request):
        problem = "the token is bound to one user, and this belongs to the namespace"
        raise PermissionDenied(problem)
    for field, scope in method.scopes_in(request):
        _bind(token, "namespace", field, scope)
        if token.user_id and (scope.user_id or not method.rule.names_user):
            _bind(token, "user_id", field, scope)


def _bind(token: Token, name: str, field: str, scope: Proto) -> None:
    own, given = getattr(token, name), getattr(scope, name)
    if given not in ("", own):
        problem = f"{field}{name} is {quoted(given)}, and the token is bound to {quoted(own)}"
        raise PermissionDenied(problem, field=field + name)
    setattr(scope, name, own)
