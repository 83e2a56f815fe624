"""Indexes, which are caches of the store, and the ranking over them.

`Indexes` is the one door. Plain data goes in and records come out; rows, masks and locks stay
inside, and nothing of a caller's runs while an index is locked.
"""

from memgrpc.search._wire import Hit, encode_reply
from memgrpc.search.indexes import Indexes
from memgrpc.search.plan import (
    CURRENT_FROM,
    NEVER,
    Among,
    Besides,
    Between,
    Globs,
    Group,
    Listing,
    Neighbours,
    Order,
    Plan,
    Reached,
    Relevance,
    Scale,
    Source,
    Span,
)
from memgrpc.search.schema import Schema
from memgrpc.search.signals.model import NAMES as SIGNAL_NAMES

__all__ = [
    "CURRENT_FROM",
    "NEVER",
    "SIGNAL_NAMES",
    "Among",
    "Besides",
    "Between",
    "Globs",
    "Group",
    "Hit",
    "Indexes",
    "Listing",
    "Neighbours",
    "Order",
    "Plan",
    "Reached",
    "Relevance",
    "Scale",
    "Schema",
    "Source",
    "Span",
    "encode_reply",
]
