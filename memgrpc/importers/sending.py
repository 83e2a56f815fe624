"""Sends a source's records to a server, and tallies what became of them."""

import hashlib
from collections import Counter, deque
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field

from memgrpc.client.blocking import Client
from memgrpc.client.operations.transfer import record_batches
from memgrpc.errors import InvalidArgument, quoted
from memgrpc.importers.reading import Problem, value_of
from memgrpc.importers.sources import Source
from memgrpc.v1 import transfer_pb2 as pb
from memgrpc.v1.common_pb2 import Scope

_OWNERLESS = ("workspace", "file", "profile_config")


@dataclass
class Report:
    added: Counter[str] = field(default_factory=Counter)  # by kind of record
    present: int = 0
    problems: list[Problem] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)
    scopes: Counter[tuple[str, str, str]] = field(default_factory=Counter)

    @property
    def total(self) -> int:
        return self.added.total() + self.present + len(self.problems)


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


def send(
    client: Client,
    source: Source,
    destination: Destination,
    validate_only: bool,
    advance: Callable[[int], object] = lambda count: None,
) -> Report:
    report, repeats = Report(warnings=list(source.notes)), _Repeats()
    waiting: deque[tuple[int, str]] = deque()  # the number and place of each unanswered record
    problems: list[tuple[int, Problem]] = []

    def records() -> Iterator[pb.Record]:
        for number, item in enumerate(source.items()):
            if isinstance(item, Problem):
                problems.append((number, item))
                continue
            record = pb.Record()
            record.CopyFrom(item.record)
            destination.place(record)
            # An export has no repeats, and may be too long to remember.
            earlier = None if source.format == "memgrpc" else repeats.find(item.place, record)
            if earlier is None:
                waiting.append((number, item.place))
                yield record
            elif earlier:
                problems.append((number, Problem(item.place, earlier)))
            else:
                report.present += 1

    for batch in record_batches(records()):
        reply = _import(client, batch, source.embedder, validate_only)
        report.warnings += [text for text in reply.warnings if text not in report.warnings]
        for record, result in zip(batch, reply.results, strict=True):
            (number, place), scope = waiting.popleft(), record.scope
            if result.outcome == pb.IMPORT_OUTCOME_ADDED:
                report.added[record.WhichOneof("value") or ""] += 1
                report.scopes[scope.namespace, scope.user_id, scope.model_id] += 1
            elif result.outcome == pb.IMPORT_OUTCOME_PRESENT:
                report.present += 1
            else:
                problems.append((number, Problem(place, result.problem)))
        advance(len(batch))
    report.problems = [problem for _, problem in sorted(problems)]
    return report


def _import(
    client: Client, batch: list[pb.Record], embedder: pb.EmbedderIdentity | None, validate: bool
) -> pb.ImportRecordsResponse:
    try:
        reply: pb.ImportRecordsResponse = client.import_records(
            batch, embedder=embedder, validate_only=validate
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

    def __init__(self) -> None:
        self._seen: dict[tuple[object, ...], tuple[str, bytes]] = {}

    def find(self, place: str, record: pb.Record) -> str | None:
        """None for a new record, "" for an exact repeat, and otherwise the problem."""
        name, digest = value_of(record).id, hashlib.sha256(record.SerializeToString()).digest()
        key = (record.scope.SerializeToString(), record.WhichOneof("value"), name)
        if key not in self._seen:
            self._seen[key] = place, digest
            return None
        first_place, first_digest = self._seen[key]
        return "" if digest == first_digest else f"id {quoted(name)} is also that of {first_place}"
