"""Takes deleted messages out of the records that were derived from them, in the same commit.

A kind says which messages a record `cites`, and what is left of it without some of them. Every
route by which a message is deleted leads here, since the writer calls this after each plan.
"""

from memgrpc.engine.kinds import KINDS
from memgrpc.engine.transaction import Transaction
from memgrpc.pacing import checkpoint
from memgrpc.store.v1.format_pb2 import OPERATION_DELETE


def withdraw_messages(transaction: Transaction) -> set[str]:
    """Returns those of the transaction's `gone_messages` that some record cited."""
    gone, transaction.gone_messages = transaction.gone_messages, set()
    # Records only shrink from here on, so a full store must still take a deletion.
    changes = transaction.log.changes
    transaction.batch.makes_room |= all(c.operation == OPERATION_DELETE for c in changes)
    transaction.reads_ranges = True
    cited: set[str] = set()
    for kind in KINDS:
        if not kind.cites:
            continue
        for record in kind.citing(transaction, gone):
            checkpoint()
            cited |= gone.intersection(kind.cites(record))
            kind.withdraw(transaction, record, gone)
    return cited
