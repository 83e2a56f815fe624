"""After a change of embedder, marks every record to be embedded again."""

from collections.abc import Callable
from contextlib import suppress
from functools import partial
from itertools import islice

from memgrpc.search.kind import Kind
from memgrpc.services.core import Core
from memgrpc.services.core.call import Call
from memgrpc.services.core.transaction import Transaction, copy_of
from memgrpc.services.core.writer import ScopeMissing
from memgrpc.services.kinds import KINDS

_AT_ONCE = 1000


def mark_old_vectors(core: Core, call: Call) -> None:
    """A vector carries its generation, so this can start again from the top after a crash."""
    space = core.embedding.space
    if not space or not core.embedding.fingerprint.marking:
        return
    for entry in core.catalogue.entries():
        for kind in KINDS:
            after: bytes | None = b""
            while after is not None:
                call.checkpoint()
                step: Callable[[Transaction], bytes | None] = partial(_mark, kind, space.tag, after)
                after = None
                with suppress(ScopeMissing):
                    after = core.writer.apply(entry.partition, call.actor, step, alone=True)
    done = copy_of(core.embedding.fingerprint)
    done.marking = False
    core.embedding.record(done)


def _mark(kind: Kind, tag: bytes, start: bytes, transaction: Transaction) -> bytes | None:
    """Returns where to go on, or None at the end."""
    found = list(islice(transaction.snapshot.scan(kind.keys.vectors, start), _AT_ONCE))
    for position, vectors in found:
        if not vectors.startswith(tag):
            record = kind.message.FromString(transaction.get(kind.keys.records + position))
            transaction.set_vectors(kind, record, None)
    return found[-1][0] + b"\0" if found else None
