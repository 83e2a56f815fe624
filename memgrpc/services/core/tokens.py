"""The bearer tokens, which the system partition holds by the hashes of their secrets."""

import hashlib
import secrets

from memgrpc.addresses import NO_TOKEN
from memgrpc.errors import Unauthenticated
from memgrpc.store import keys
from memgrpc.store.contract import Batch, Store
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
            if system.get(keys.TOKENS_REQUIRED) is None:
                return None
            stored = system.get(_key(secret))
        if stored is None:
            is_missing = secret in ("", NO_TOKEN)
            raise Unauthenticated(
                "a token is required: send it as a bearer token, or set MEMGRPC_TOKEN"
                if is_missing
                else "the token is unknown or revoked"
            )
        return Token.FromString(stored)

    def matching(self, namespace: str, user_id: str) -> dict[bytes, Token]:
        """By key, oldest first. An empty id matches any."""
        with self._store.read(keys.SYSTEM) as system:
            found = [(keys.TOKENS + k, Token.FromString(v)) for k, v in system.scan(keys.TOKENS)]
        return {
            key: token
            for key, token in sorted(found, key=lambda item: item[1].create_time.ToNanoseconds())
            if namespace in ("", token.namespace) and user_id in ("", token.user_id)
        }

    def add(self, token: Token, log_entry: bytes) -> str:
        """Returns its secret."""
        secret = f"mg_{secrets.token_urlsafe(32)}"
        writes = {_key(secret): token.SerializeToString(), keys.TOKENS_REQUIRED: b""}
        self._store.commit(keys.SYSTEM, Batch({**writes}, log_entry=log_entry))
        return secret

    def remove(self, key: bytes, log_entry: bytes) -> None:
        self._store.commit(keys.SYSTEM, Batch({key: None}, log_entry=log_entry, makes_room=True))


def _key(secret: str) -> bytes:
    """A secret is 256 random bits, so a slow hash would add nothing."""
    return keys.TOKENS + hashlib.sha256(secret.encode(errors="replace")).digest()
