"""Storing, paging and searching, written once for every kind of record and every service."""

from memgrpc.engine.call import BACKGROUND, Call
from memgrpc.engine.checks import Checks, check_enum, check_range, check_time
from memgrpc.engine.embedding import Embedding
from memgrpc.engine.fences import Fences
from memgrpc.engine.kinds.kind import Kind
from memgrpc.engine.paging import Page
from memgrpc.engine.reader import Reader
from memgrpc.engine.scopes import DEFAULT_NAMESPACE, Catalogue, ScopeId, scope_in
from memgrpc.engine.searcher import Searcher
from memgrpc.engine.tasks import Tasks
from memgrpc.engine.tokens import Tokens
from memgrpc.engine.transaction import Transaction, copy_of, new_record
from memgrpc.engine.writer import ScopeMissing, Writer

__all__ = [
    "BACKGROUND",
    "DEFAULT_NAMESPACE",
    "Call",
    "Catalogue",
    "Checks",
    "Embedding",
    "Fences",
    "Kind",
    "Page",
    "Reader",
    "ScopeId",
    "ScopeMissing",
    "Searcher",
    "Tasks",
    "Tokens",
    "Transaction",
    "Writer",
    "check_enum",
    "check_range",
    "check_time",
    "copy_of",
    "new_record",
    "scope_in",
]
