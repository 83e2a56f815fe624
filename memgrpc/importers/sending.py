"""Sends a source's records to a server, and tallies what became of them."""

import hashlib
from collections import Counter, deque
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from typing import Any

from memgrpc import times
from memgrpc.api import Proto
from memgrpc.client.blocking import Client
from memgrpc.client.operations.transfer import record_batches
from memgrpc.errors import AlreadyExists, InvalidArgument, quoted
from memgrpc.importers.hooked import Hooked
from memgrpc.importers.reading import Problem, value_of
from memgrpc.importers.scratch import Scratch
from memgrpc.importers.sources import Source
from memgrpc.surrogates import well_formed
from memgrpc.v1 import transfer_pb2 as pb
from memgrpc.v1.common_pb2 import Scope

_OWNERLESS = ("workspace", "file", "profile_config")


@dataclass
class Report:
    added: Counter[str] = field(default_factory=Counter)  # by kind of record
    present: int = 0
    expired: int = 0  # which the server leaves out, and answers for as if they were present
    problems: list[Problem] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)
    scopes: Counter[tuple[str, str, str]] = field(default_factory=Counter)

    @property
    def total(self) -> int:
        return self.added.total() + self.present + self.expired + len(self.problems)


@dataclass
class Destination:
    forced: Scope  # the ids that replace a record's own
    default: Scope  # those for a record that has none
    _first_user: str = ""

    def place(self, record: pb.Record) -> None:
        scope = record.scope
        if self.forced.user_id and scope.user_id:
            self._first_user = self._first_user or scope.user_id
            if scope.user_id != self._first_user:
                users = f"{quoted(self._first_user)} and {quoted(scope.user_id)}"
                raise InvalidArgument(f"--user would merge the records of the users {users}")
        ownerless = record.WhichOneof("value") in _OWNERLESS
        for name in ("namespace",) if ownerless else ("namespace", "user_id", "model_id"):
            choices = (getattr(ids, name) for ids in (self.forced, scope, self.default))
            setattr(scope, name, next(filter(None, choices), ""))


@dataclass
class Sender:
    client: Client
    source: Source
    destination: Destination

    def check(self, advance: Callable[[int], object]) -> Report:
        """Says what would happen. `advance` is told how many records each batch had."""
        return self.source.with_settled_dates(lambda: self._send(advance, validate_only=True))

    def store(
        self,
        advance: Callable[[int], object],
        embed_later: bool,
        on_added: Callable[[pb.Record], None] | None = None,
    ) -> Report:
        return self._send(advance, on_added, embed_later=embed_later)

    def _send(
        self,
        advance: Callable[[int], object],
        on_added: Callable[[pb.Record], None] | None = None,
        **options: bool,
    ) -> Report:
        report, formats = Report(), self.source.formats
        derives_ids = all(format.derives_ids for format in formats)
        hooked = Hooked(self.client) if any(format.has_hooks for format in formats) else None
        # An export has no repeats.
        repeats = None if self.source.format == "memgrpc" else _Repeats(derives_ids)
        waiting: deque[tuple[int, str]] = deque()  # the number and place of each unanswered record
        problems: list[tuple[int, Problem]] = []
        warnings: dict[str, None] = {}

        def records() -> Iterator[pb.Record]:
            for number, item in enumerate(self.source.items()):
                if isinstance(item, Problem):
                    problems.append((number, item))
                    continue
                place, record = item
                self.destination.place(record)
                earlier = repeats.find(place, record) if repeats else None
                if earlier:
                    problems.append((number, Problem(place, earlier)))
                elif earlier is not None or (hooked and hooked.has(record)):
                    report.present += 1
                else:
                    waiting.append((number, place))
                    yield record

        for batch, reply in self._exchanges(record_batches(records()), options):
            warnings |= dict.fromkeys(reply.warnings)
            for record, result in zip(batch, reply.results, strict=True):
                (number, place), scope = waiting.popleft(), record.scope
                if result.outcome == pb.IMPORT_OUTCOME_ADDED:
                    report.added[record.WhichOneof("value") or ""] += 1
                    report.scopes[scope.namespace, scope.user_id, scope.model_id] += 1
                    if on_added:
                        on_added(record)
                elif result.outcome == pb.IMPORT_OUTCOME_PRESENT and _has_expired(record):
                    report.expired += 1
                elif result.outcome == pb.IMPORT_OUTCOME_PRESENT:
                    report.present += 1
                elif derives_ids and result.reason == AlreadyExists.reason:
                    report.present += 1
                    warnings["some records here differ from the file's, and were left alone"] = None
                else:
                    problems.append((number, Problem(place, result.problem)))
            advance(len(batch))
        report.problems = [problem for _, problem in sorted(problems)]
        report.warnings = [*self.source.notes, *warnings]
        return report

    def _exchanges(
        self, batches: Iterator[list[pb.Record]], options: dict[str, bool]
    ) -> Iterator[tuple[list[pb.Record], pb.ImportRecordsResponse]]:
        """The next batch is read while the server works on one, and is sent when that is done."""
        with ThreadPoolExecutor(1) as pool:
            batch = next(batches, None)
            while batch:
                reply = pool.submit(self._import, batch, options)
                following = next(batches, None)
                yield batch, reply.result()
                batch = following

    def _import(self, batch: list[pb.Record], options: dict[str, Any]) -> pb.ImportRecordsResponse:
        try:
            reply: pb.ImportRecordsResponse = self.client.import_records(
                batch, embedder=self.source.embedder, **options
            ).proto
        except InvalidArgument as error:
            # A record that is too large to send travels alone, and spoils nothing else.
            if len(batch) > 1 or error.reason != "LIMIT_EXCEEDED":
                raise
            refusal = pb.ImportResult(outcome=pb.IMPORT_OUTCOME_REFUSED, problem=str(error))
            return pb.ImportRecordsResponse(results=[refusal])
        return reply


class _Repeats:
    """Finds an id that a file has twice, which a check batch by batch cannot see."""

    def __init__(self, are_alike: bool) -> None:
        self._are_alike = are_alike  # records with one id, whatever else they hold
        self._seen = Scratch("key BLOB PRIMARY KEY, place, digest")

    def find(self, place: str, record: pb.Record) -> str | None:
        """None for a new record, "" for a repeat, and otherwise the problem."""
        name = value_of(record).id
        key = _digest(f"{record.WhichOneof('value')} {name!r}".encode(), record.scope)
        own = (None, None) if self._are_alike else (well_formed(place), _digest(b"", record))
        if self._seen.run("INSERT OR IGNORE INTO kept VALUES (?, ?, ?)", key, *own).rowcount:
            return None
        first = self._seen.run("SELECT place, digest FROM kept WHERE key = ?", key).fetchone()
        return "" if own[1] == first[1] else f"id {quoted(name)} is also that of {first[0]}"


def _has_expired(record: pb.Record) -> bool:
    memory = record.memory
    return memory.HasField("expire_time") and times.micros(memory.expire_time) <= times.now()


def _digest(start: bytes, message: Proto) -> bytes:
    return hashlib.sha256(start + message.SerializeToString()).digest()[:16]
