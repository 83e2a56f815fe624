"""AccessService."""

import re
import secrets
from contextlib import closing

from memgrpc import times
from memgrpc.errors import NotFound, invalid
from memgrpc.services.audit import audit_entries, system_entry
from memgrpc.services.core import Core
from memgrpc.services.core.call import Call
from memgrpc.services.core.checks import check_enum
from memgrpc.services.core.paging import Page
from memgrpc.store import keys
from memgrpc.v1 import access_pb2 as pb


class AccessService:
    def __init__(self, core: Core) -> None:
        self._core, self._checks, self._tokens = core, core.checks, core.tokens

    def create_token(self, request: pb.CreateTokenRequest, call: Call) -> pb.CreateTokenResponse:
        self._checks.name("user_id", request.user_id)
        check_enum("level", request, "level")
        if not request.level:
            raise invalid("level", "is required: read, write or admin")
        if not re.fullmatch(r"(\w[\w.-]{0,63})?", request.name, re.ASCII):
            raise invalid("name", "may have up to 64 letters, digits, dots, dashes and underscores")
        shown = request.name if request.name and not request.user_id else "token"
        token = pb.Token(
            id=f"{shown}-{secrets.token_hex(6)}",
            name=request.name,
            namespace=self._checks.namespace(request.namespace),
            user_id=request.user_id,
            level=request.level,
        )
        times.set_time(token.create_time, times.now())
        logged = system_entry(call, request, token.namespace, token.user_id, token.id)
        return pb.CreateTokenResponse(token=token, secret=self._tokens.add(token, logged))

    def list_tokens(self, request: pb.ListTokensRequest, call: Call) -> pb.ListTokensResponse:
        page, reply = Page(self._checks, request), pb.ListTokensResponse()
        tokens = self._tokens.matching(request.namespace, request.user_id).values()
        items = ((keys.position(times.micros(token.create_time), 0), token) for token in tokens)
        reply.next_page_token = page.fill(reply.tokens, page.later(items))
        return reply

    def revoke_token(self, request: pb.RevokeTokenRequest, call: Call) -> pb.RevokeTokenResponse:
        for key, token in self._tokens.matching(request.namespace, request.user_id).items():
            if token.id == request.token_id:
                logged = system_entry(call, request, token.namespace, token.user_id, token.id)
                self._tokens.remove(key, logged)
                return pb.RevokeTokenResponse()
        # Not quoted back, in case it is the secret.
        raise NotFound("token_id names no token; `memgrpc token list` shows ids", field="token_id")

    def list_audit_entries(
        self, request: pb.ListAuditEntriesRequest, call: Call
    ) -> pb.ListAuditEntriesResponse:
        page, reply = Page(self._checks, request, by_name=True), pb.ListAuditEntriesResponse()
        with closing(audit_entries(self._core, call, request, page.after)) as entries:
            reply.next_page_token = page.fill(reply.entries, entries)
        return reply
