"""Recent embeddings, kept apart by user, so that a hit tells nobody what another has said."""

import hashlib
import threading
from collections import OrderedDict
from collections.abc import Iterable, Mapping
from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

Vector: TypeAlias = NDArray[np.float32]
Owner: TypeAlias = tuple[str, str]  # a namespace and a user


class VectorCache:
    def __init__(self, size: int) -> None:
        self._size, self._count = size, 0
        self._lock = threading.Lock()
        self._namespaces: dict[str, OrderedDict[tuple[str, bytes], Vector]] = {}
        self.erasures = 0

    def count(self, namespace: str = "", user_id: str = "") -> int:
        """Here and in `forget`, an empty name stands for all."""
        with self._lock:
            return len(self._reached(namespace, user_id)) if namespace or user_id else self._count

    def forget(self, namespace: str = "", user_id: str = "") -> None:
        with self._lock:
            self.erasures += 1
            for name, key in self._reached(namespace, user_id):
                self._drop(name, key)

    def find(self, owner: Owner, texts: Iterable[str]) -> dict[str, Vector]:
        keys = {text: _key(owner, text) for text in texts}
        with self._lock:
            own = self._namespaces.get(owner[0]) or OrderedDict()
            found = {text: own[key] for text, key in keys.items() if key in own}
            for text in found:
                own.move_to_end(keys[text])
        return found

    def keep(self, owner: Owner, vectors: Mapping[str, Vector], erasures: int) -> None:
        """Unless `erasures` has changed since the work began. A text with no user is not kept."""
        entries = {_key(owner, text): vector for text, vector in vectors.items()}
        with self._lock:
            if erasures != self.erasures or not owner[1] or not entries:
                return
            own = self._namespaces.setdefault(owner[0], OrderedDict())
            self._count += sum(key not in own for key in entries)
            own.update(entries)
            while self._count > self._size:  # the largest gives way, so a flood evicts only itself
                name = max(self._namespaces, key=lambda name: len(self._namespaces[name]))
                self._drop(name, next(iter(self._namespaces[name])))

    def _reached(self, namespace: str, user_id: str) -> list[tuple[str, tuple[str, bytes]]]:
        return [
            (name, key)
            for name in ([namespace] if namespace else self._namespaces)
            for key in self._namespaces.get(name, ())
            if user_id in ("", key[0])
        ]

    def _drop(self, namespace: str, key: tuple[str, bytes]) -> None:
        del self._namespaces[namespace][key]
        self._count -= 1
        if not self._namespaces[namespace]:
            del self._namespaces[namespace]


def _key(owner: Owner, text: str) -> tuple[str, bytes]:
    return owner[1], hashlib.blake2b(text.encode(), digest_size=16).digest()
