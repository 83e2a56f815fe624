"""Mixed load on one node or several, recorded as a history."""

import itertools
import random
import threading
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager, suppress
from typing import Any, NamedTuple

import memgrpc
from memgrpc.errors import MemgrpcError, NotFound, Unauthenticated
from tests.support.history import History, Read, Refusal, Span

_SECONDS_PER_USER = 5  # all callers share two users, and move on so that reading one stays cheap


class Refused(Exception):
    pass


class Token(NamedTuple):
    secret: str
    made: Span


class Load:
    """Each try goes to any node. A failed call is sent again, under the same request id."""

    def __init__(self, addresses: list[str], admin_secret: str) -> None:
        self.history, self.clients = History(), ExitStack()
        self._addresses, self._numbers, self._start = addresses, itertools.count(), time.monotonic()
        self._admins = [self.clients.enter_context(_connect(a, admin_secret)) for a in addresses]
        self._tokens: dict[str, Token] = {}  # by user; each is used until it is refused

    def step(self, rng: random.Random) -> None:
        """One of the two users is never erased, so that no erasure can excuse a lost write."""
        is_erased, text = rng.random() < 0.5, f"n{next(self._numbers)}"
        period = int((time.monotonic() - self._start) / _SECONDS_PER_USER)
        user = f"{'leaver' if is_erased else 'user'}{period}"
        if is_erased and rng.random() < 0.2:
            span, _ = self._until_done(user, lambda c: c.erase_user(user, request_id=text))
            self.history.erasures[user].append(span)
            self.read(user)
            return
        token = self._token(user, text) if rng.random() < 0.4 else None
        written, memory = self._write(user, text, token, alone=rng.random() < 0.2)
        self.read(user, text)
        if rng.random() < 0.3:
            self.history.deletes[text], _ = self._until_done(
                user,
                lambda c: c.scope(user, "m").forget(memory.id, request_id=f"forget {text}"),
                needs=written,
            )
            self.read(user, text)
        if rng.random() < 0.2:
            self._until_done(
                user, lambda c: c.scope(user, "m").log_tool_call(text, request_id=f"log {text}")
            )
            self.read(user)

    def read(self, user: str, only: str | None = None) -> None:
        def call(client: memgrpc.Client) -> Any:
            scope = client.scope(user, "m")
            if only:
                return scope.search(only, mode="keyword")
            return list(scope.memories(page_size=1000))

        span, found = self._until_done(user, call)
        self.history.reads.append(Read(user, span, [memory.content for memory in found], only))

    def _token(self, user: str, request_id: str) -> Token:
        token = self._tokens.get(user)
        if token is None:
            span, made = self._until_done(
                user, lambda c: c.create_token("write", user_id=user, request_id=request_id)
            )
            token = self._tokens[user] = Token(made.secret, span)
        return token

    def _write(self, user: str, text: str, token: Token | None, alone: bool) -> tuple[Span, Any]:
        def call(admin: memgrpc.Client) -> Any:
            with ExitStack() as stack:
                client = admin
                if token:
                    address = random.choice(self._addresses)
                    client = stack.enter_context(_connect(address, token.secret))
                return client.scope(user, "m").remember(text, request_id=text, skip_duplicate=alone)

        try:
            span, memory = self._until_done(user, call, token and token.made, text)
        except Refused:
            if token:
                self._tokens.pop(user, None)
            raise
        self.history.writes[user][text] = span
        if token:
            self.history.tokens[text] = token.made
        return span, memory

    def _until_done(
        self,
        user: str,
        call: Callable[[memgrpc.Client], Any],
        needs: Span | None = None,
        text: str | None = None,
    ) -> tuple[Span, Any]:
        """`needs` is the making of the token or memory that the call cannot do without."""
        began = time.monotonic()
        while True:
            try:
                reply = call(random.choice(self._admins))
                return Span(began, time.monotonic()), reply
            except MemgrpcError as error:
                is_gone = isinstance(error, NotFound | Unauthenticated)
                if is_gone or error.reason == "USER_ERASED":
                    span = Span(needs.began if is_gone and needs else began, time.monotonic())
                    self.history.refusals.append(Refusal(user, span, error.code, text))
                    raise Refused from None
                self.history.errors[error.code] += 1
                if time.monotonic() > began + 120:
                    raise
                time.sleep(0.05)


def _connect(address: str, secret: str) -> memgrpc.Client:
    return memgrpc.connect(address, token=secret, retry_seconds=0)


@contextmanager
def recorded_load(addresses: list[str], admin_secret: str, callers: int = 4) -> Iterator[History]:
    load, stop = Load(addresses, admin_secret), threading.Event()

    def keep_calling(seed: int) -> None:
        rng = random.Random(seed)
        while not stop.is_set():
            with suppress(Refused):
                load.step(rng)

    with load.clients, ThreadPoolExecutor(callers) as pool:
        running = [pool.submit(keep_calling, seed) for seed in range(callers)]
        try:
            yield load.history
        finally:
            stop.set()
        for caller in running:
            caller.result()
        for user in {*load.history.writes, *load.history.erasures}:
            load.read(user)
