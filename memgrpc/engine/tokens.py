"""The bearer tokens, which the system partition holds by the hashes of their secrets."""

import hashlib
import secrets
from collections.abc import Iterator

from memgrpc.addresses import NO_TOKEN
from memgrpc.engine.transaction import Transaction
from memgrpc.errors import NotFound, Unauthenticated
from memgrpc.store import keys
from memgrpc.store.contract import Snapshot, Store
from memgrpc.v1.access_pb2 import Token


class Tokens:
    def __init__(self, store: Store) -> None:
        self._store = store

    @property
    def are_required(self) -> bool:
        with self._store.read(keys.SYSTEM) as system:
            return system.get(keys.TOKENS_REQUIRED) is not None

    def find(self, secret: str) -> Token | None:
        """None on a server that has never had a token, which lets every caller in."""
        with self._store.read(keys.SYSTEM) as system:
            return token_in(system, secret)


def token_in(system: Snapshot, secret: str) -> Token | None:
    if system.get(keys.TOKENS_REQUIRED) is None:
        return None
    if (stored := system.get(_key(secret))) is None:
        raise Unauthenticated(
            "a token is required: send it as a bearer token, or set MEMGRPC_TOKEN"
            if secret in ("", NO_TOKEN)
            else "the token is unknown or revoked"
        )
    return Token.FromString(stored)


def new_secret() -> str:
    return f"mg_{secrets.token_urlsafe(32)}"


def add_token(system: Transaction, token: Token, secret: str) -> None:
    system.put(_key(secret), token.SerializeToString())
    system.put(keys.TOKENS_REQUIRED, b"")


def add_secret(token_id: str, secret: str, system: Transaction) -> Token:
    for _, token in _stored(system.snapshot, token_id=token_id):
        add_token(system, token, secret)
        return token
    raise NotFound("the token that this request_id made has been revoked", field="request_id")


def revoke(
    system: Transaction, namespace: str, user_id: str, token_id: str | None = None
) -> list[Token]:
    """That token, or else all of that user's."""
    revoked, system.batch.makes_room = {}, True
    for key, token in _stored(system.snapshot, namespace, user_id, token_id):
        system.put(key, None)
        revoked[token.id] = token
    return list(revoked.values())


def _stored(
    system: Snapshot, namespace: str = "", user_id: str = "", token_id: str | None = None
) -> Iterator[tuple[bytes, Token]]:
    """A token is there once for each of its secrets. An empty namespace or user is any."""
    for key, value in system.scan(keys.TOKENS):
        token = Token.FromString(value)
        is_reached = namespace in ("", token.namespace) and user_id in ("", token.user_id)
        if is_reached and token_id in (None, token.id):
            yield keys.TOKENS + key, token


def _key(secret: str) -> bytes:
    """A secret is 256 random bits, so a slow hash would add nothing."""
    return keys.TOKENS + hashlib.sha256(secret.encode(errors="replace")).digest()
