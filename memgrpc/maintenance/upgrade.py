"""Gives a store that an early release wrote the keys that it lacks, once, in the background.

Those are the lookup keys of past versions, and the expiry keys of imported records that shared one.
"""

from contextlib import suppress
from functools import partial
from itertools import islice

from google.protobuf.message import DecodeError

from memgrpc.engine import BACKGROUND, Catalogue, Kind, ScopeMissing, Transaction, Writer
from memgrpc.engine.kinds import KINDS
from memgrpc.pacing import checkpoint
from memgrpc.store import keys
from memgrpc.store.contract import Store

_AT_ONCE = 500


def upgrade(store: Store, catalogue: Catalogue, writer: Writer) -> None:
    with store.read(keys.SYSTEM) as system:
        if system.get(keys.UPGRADED) is not None:
            return
    with store.claim("upgrading") as is_ours:
        if not is_ours:
            return
        for entry in catalogue.entries():
            for kind in (kind for kind in KINDS if kind.expires):
                start: bytes | None = b""
                with suppress(ScopeMissing):
                    while start is not None:
                        checkpoint()
                        step = partial(_mend_some, kind, start)
                        start = writer.apply(entry.partition, BACKGROUND, step)
        writer.apply(keys.SYSTEM, BACKGROUND, lambda system: system.put(keys.UPGRADED, b""))


def _mend_some(kind: Kind, start: bytes, transaction: Transaction) -> bytes | None:
    """Returns where to go on from, if there may be more."""
    some = list(islice(transaction.snapshot.scan(kind.keys.records, start), _AT_ONCE))
    for position, stored in some:
        transaction.batch.expected[kind.keys.records + position] = stored
        with suppress(DecodeError):  # which verify reports
            transaction.mend(kind, kind.message.FromString(stored))
    return some[-1][0] + b"\0" if len(some) == _AT_ONCE else None
