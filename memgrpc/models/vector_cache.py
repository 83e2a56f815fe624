"""Recent embeddings, kept apart by user, so that a hit tells nobody what another has said."""

import hashlib
import threading
from collections import OrderedDict
from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

Vector: TypeAlias = NDArray[np.float32]
Owner: TypeAlias = tuple[str, str]  # a namespace and a user
Key: TypeAlias = tuple[str, str, bytes]  # an owner, and a digest of the text

_DIGEST = hashlib.blake2b(digest_size=16)  # copying it is quicker than making another


def key_of(owner: Owner, text: str) -> Key:
    digest = _DIGEST.copy()
    digest.update(text.encode())
    return owner[0], owner[1], digest.digest()


class VectorCache:
    def __init__(self, size: int) -> None:
        self._size, self._count = size, 0
        self._lock = threading.Lock()
        self._namespaces: dict[str, OrderedDict[Key, Vector]] = {}
        self.erasures = 0

    def count(self, namespace: str = "", user_id: str = "") -> int:
        """Here and in `forget`, an empty name stands for all."""
        with self._lock:
            return len(self._reached(namespace, user_id)) if namespace or user_id else self._count

    def forget(self, namespace: str = "", user_id: str = "") -> None:
        with self._lock:
            self.erasures += 1
            for key in self._reached(namespace, user_id):
                self._drop(key)

    def find(self, key: Key) -> Vector | None:
        with self._lock:
            own = self._namespaces.get(key[0])
            if not own or key not in own:
                return None
            own.move_to_end(key)
            return own[key]

    def keep(self, key: Key, vector: Vector, erasures: int) -> None:
        """Unless `erasures` has changed since the work began. A text with no user is not kept."""
        with self._lock:
            if erasures != self.erasures or not key[1]:
                return
            if (own := self._namespaces.get(key[0])) is None:
                own = self._namespaces[key[0]] = OrderedDict()
            self._count += key not in own
            own[key] = vector
            if self._count > self._size:  # the largest gives way, so a flood evicts only itself
                largest = max(self._namespaces.values(), key=len)
                self._drop(next(iter(largest)))

    def _reached(self, namespace: str, user_id: str) -> list[Key]:
        return [
            key
            for name in ([namespace] if namespace else self._namespaces)
            for key in self._namespaces.get(name, ())
            if user_id in ("", key[1])
        ]

    def _drop(self, key: Key) -> None:
        own = self._namespaces[key[0]]
        del own[key]
        self._count -= 1
        if not own:
            del self._namespaces[key[0]]
