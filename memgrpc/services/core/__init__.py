"""Storing, paging, filtering and searching, written once for every kind of record."""

from contextlib import ExitStack, suppress

from memgrpc.errors import FailedPrecondition
from memgrpc.models.files import ModelError
from memgrpc.models.llm import Llm
from memgrpc.models.reranker import Reranker
from memgrpc.models.token_counting import Counter, Counters
from memgrpc.run_folder import note_store
from memgrpc.search.analyzer import Analyzer
from memgrpc.search.cache import IndexCache
from memgrpc.search.graph import Graphs
from memgrpc.search.rankers import Rankers
from memgrpc.services.core.call import Call
from memgrpc.services.core.catalogue import Catalogue
from memgrpc.services.core.checks import Checks
from memgrpc.services.core.embedding import Embedding
from memgrpc.services.core.planner import Planner
from memgrpc.services.core.reader import Reader
from memgrpc.services.core.searcher import Searcher
from memgrpc.services.core.tokens import Tokens
from memgrpc.services.core.writer import Writer
from memgrpc.settings import Settings
from memgrpc.store import keys
from memgrpc.store.folder import DataFolder
from memgrpc.store.opening import open_store


class Core:
    """Opens the data folder, and registers on `cleanup` what must be closed."""

    def __init__(self, settings: Settings, cleanup: ExitStack) -> None:
        self.settings = settings
        self.checks = Checks(settings)
        self.analyzer = Analyzer(settings.stemmer)
        self.folder = DataFolder(settings.data)
        cleanup.callback(self.folder.close)
        self.store = open_store(settings)
        cleanup.callback(self.store.close)
        if self.store.is_shared:
            note_store(settings.data, settings.store)
        with self.store.read(keys.SYSTEM) as system:
            if system.get(keys.MIGRATING) is not None:
                raise FailedPrecondition("the store is an unfinished copy: run the migration again")
        self.graphs = Graphs(self.folder.graphs, settings.graph_threshold)
        cleanup.callback(self.graphs.close)
        self.embedding = Embedding(settings, self.store)
        cleanup.callback(self.embedding.close)

        self.llm = Llm(settings) if settings.llm_url else None
        self._counters = Counters(settings.token_counter, settings.embedder)

        self.catalogue = Catalogue(self.store)
        self.tokens = Tokens(self.store)
        self.writer = Writer(self.store, self.catalogue, self.checks)
        self.indexes = IndexCache(self.store, settings.index_cache_bytes)
        self.reader = Reader(self.indexes, self.catalogue, self.checks)
        self.rankers = Rankers(settings, self.analyzer, self.graphs)
        self.planner = Planner(self.checks, self.analyzer, self.embedding)
        reranker = Reranker(settings.reranker, self.embedding.embedder.threads)
        cleanup.callback(reranker.close)
        self.searcher = Searcher(self.checks, self.reader, self.planner, self.rankers, reranker)

    def counter(self, call: Call | None = None) -> Counter:
        """With a call, this waits for an embedder that is loading; without, it makes do."""
        if call:
            with suppress(ModelError):
                self.embedding.encoder(call)
        return self._counters.current(self.embedding.embedder.encoder)
