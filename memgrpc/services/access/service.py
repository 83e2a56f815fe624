"""AccessService."""

import re
import secrets
from contextlib import closing
from dataclasses import dataclass, field
from functools import partial

from memgrpc import times
from memgrpc.engine import Call, Catalogue, Checks, Page, Transaction, Writer, check_enum
from memgrpc.engine.fences import check_fence
from memgrpc.engine.orders import KeyOrders
from memgrpc.engine.tokens import add_secret, add_token, new_secret, revoke
from memgrpc.errors import NotFound, invalid
from memgrpc.services.access.audit import audit_entries
from memgrpc.store import keys
from memgrpc.store.contract import Store
from memgrpc.v1 import access_pb2 as pb


def _place_of(stored: bytes) -> bytes:
    """Two nodes can make a token in one microsecond."""
    token = pb.Token.FromString(stored)
    return keys.position(times.micros(token.create_time), 0) + keys.digest(token.id)[:8]


@dataclass
class AccessService:
    checks: Checks
    store: Store
    catalogue: Catalogue
    writer: Writer
    _by_age: KeyOrders = field(default_factory=partial(KeyOrders, _place_of, True), init=False)

    def get_caller(self, request: pb.GetCallerRequest, call: Call) -> pb.GetCallerResponse:
        level = call.token.level if call.token else pb.ACCESS_LEVEL_ADMIN
        return pb.GetCallerResponse(level=level, token=call.token)

    def create_token(self, request: pb.CreateTokenRequest, call: Call) -> pb.CreateTokenResponse:
        self.checks.name("user_id", request.user_id)
        check_enum("level", request, "level")
        if not request.level:
            raise invalid("level", "is required: read, write or admin")
        if not re.fullmatch(r"(\w[\w.-]{0,63})?", request.name, re.ASCII):
            raise invalid("name", "may have up to 64 letters, digits, dots, dashes and underscores")
        shown = request.name if request.name and not request.user_id else "token"
        token = pb.Token(
            id=f"{shown}-{secrets.token_hex(6)}",
            name=request.name,
            namespace=self.checks.namespace(request.namespace),
            user_id=request.user_id,
            level=request.level,
        )
        times.set_time(token.create_time, times.now())
        secret = new_secret()

        def plan(system: Transaction) -> pb.CreateTokenResponse:
            check_fence(system, call, token.namespace, token.user_id)
            add_token(system, token, secret)
            system.log.token_id = token.id
            return pb.CreateTokenResponse(token={"id": token.id})  # all that may be saved of it

        first = self.writer.write_system(call, request, plan, token.namespace, token.user_id).token
        if first.id != token.id:  # a repeat, and the first secret is known only by its hash
            token = self.writer.apply(
                keys.SYSTEM, call.actor, partial(add_secret, first.id, secret), alone=True
            )
        return pb.CreateTokenResponse(token=token, secret=secret)

    def list_tokens(self, request: pb.ListTokensRequest, call: Call) -> pb.ListTokensResponse:
        page = Page(self.checks, request)
        with self.store.read(keys.SYSTEM) as system:
            items = (
                (place, token)
                for place, stored in self._by_age.after(system, keys.TOKENS, page.after)
                for token in [pb.Token.FromString(stored)]
                if request.namespace in ("", token.namespace)
                if request.user_id in ("", token.user_id)
            )
            return page.fill(pb.ListTokensResponse(), items)

    def revoke_token(self, request: pb.RevokeTokenRequest, call: Call) -> pb.RevokeTokenResponse:
        def plan(system: Transaction) -> pb.RevokeTokenResponse:
            for token in revoke(system, request.namespace, request.user_id, request.token_id):
                system.log.namespace, system.log.token_id = token.namespace, token.id
                system.log.user_digest = keys.digest(token.user_id) if token.user_id else b""
                return pb.RevokeTokenResponse()
            # Not quoted back, in case it is the secret.
            raise NotFound(
                "token_id names no token; `memgrpc token list` shows ids", field="token_id"
            )

        return self.writer.write_system(call, request, plan, request.namespace)

    def list_audit_entries(
        self, request: pb.ListAuditEntriesRequest, call: Call
    ) -> pb.ListAuditEntriesResponse:
        page = Page(self.checks, request, by_name=True)
        entries = audit_entries(self.store, self.catalogue, call, request, page.after)
        with closing(entries):
            return page.fill(pb.ListAuditEntriesResponse(), entries)
