"""Builds every part of a server, hands each the parts that it uses, and stops them all."""

from contextlib import ExitStack, closing
from functools import partial

from memgrpc.engine import (
    Catalogue,
    Checks,
    Embedding,
    Fences,
    Reader,
    Searcher,
    Tasks,
    Tokens,
    Writer,
)
from memgrpc.engine.history import History
from memgrpc.engine.planner import Planner
from memgrpc.engine.watchers import Watchers
from memgrpc.maintenance.attempt_notes import AttemptNotes
from memgrpc.maintenance.attempts import Attempts
from memgrpc.maintenance.backfill import Backfill
from memgrpc.maintenance.background import Background
from memgrpc.maintenance.sweep import Sweeper
from memgrpc.maintenance.upgrade import upgrade
from memgrpc.models.embedder import bulk_threads
from memgrpc.models.llm import Llm
from memgrpc.models.reranker import Reranker
from memgrpc.run_folder import note_store
from memgrpc.search import Indexes
from memgrpc.server.pipeline import Pipeline
from memgrpc.services.access.service import AccessService
from memgrpc.services.admin import AdminService, Lifetime
from memgrpc.services.conversation import ConversationService
from memgrpc.services.memory.service import MemoryService
from memgrpc.services.profile.config import Configs
from memgrpc.services.profile.extraction.by_llm import LlmExtractor
from memgrpc.services.profile.extraction.by_patterns import PatternExtractor
from memgrpc.services.profile.flusher import Flusher
from memgrpc.services.profile.service import ProfileService
from memgrpc.services.profile.wording import Wording
from memgrpc.services.recall.contexts import Contexts
from memgrpc.services.recall.finder import Finder
from memgrpc.services.recall.service import RecallService
from memgrpc.services.set_aside import SetAside
from memgrpc.services.tool_log.service import ToolLogService
from memgrpc.services.transfer.importing import Importer
from memgrpc.services.transfer.service import TransferService
from memgrpc.services.turn.recalling import Recaller
from memgrpc.services.turn.recent import RecentTurns
from memgrpc.services.turn.service import TurnService
from memgrpc.services.watch import WatchService
from memgrpc.services.workspace.registry import Registry
from memgrpc.services.workspace.service import WorkspaceService
from memgrpc.services.workspace.syncer import Syncer
from memgrpc.settings import Settings
from memgrpc.store.folder import DataFolder
from memgrpc.store.opening import open_finished_store
from memgrpc.text.analyzer import Analyzer


class App:
    """Opens the data folder and holds it until closed. No part is handed the app itself."""

    def __init__(self, settings: Settings, replace_embedder: bool = False) -> None:
        self.settings, self.lifetime = settings, Lifetime()
        self.analyzer = Analyzer(settings.stemmer)
        with ExitStack() as opened:
            self.folder = opened.enter_context(closing(DataFolder(settings.data)))
            self.store = opened.enter_context(closing(open_finished_store(settings)))
            if self.store.is_shared:
                note_store(settings.data, settings.store)
            self.tasks = opened.enter_context(closing(Tasks()))
            self.pipeline = opened.enter_context(closing(self._build()))
            self.embedding.embedder.running_requests = lambda: self.pipeline.running
            self.embedding.start(replace_embedder)
            self._start_background_work()
            self.close = opened.pop_all().close

    @property
    def has_work(self) -> bool:
        return self.backfill.is_busy or self.flusher.busy > 0 or len(self.watchers) > 0

    def is_ready(self) -> bool:
        """A full disk or a dead embedder leaves it ready, since it still serves what it can."""
        return not self.embedding.is_loading and not self.lifetime.stop.is_set()

    def maintain(self) -> None:
        if self.store.is_shared:  # other nodes erase too
            self.catalogue.forget_recent()
            for partition in self.store.dropped(
                self.indexes.partitions() | self.recent_turns.partitions()
            ):
                self._forget(partition)
        self.background.forget_dropped()
        self.sweeper.sweep()

    def _build(self) -> Pipeline:
        settings, store, tasks, analyzer = self.settings, self.store, self.tasks, self.analyzer
        checks, tokens = Checks(settings), Tokens(store)
        self.fences = Fences(store)
        self.catalogue = catalogue = Catalogue(store)
        writer = Writer(store, catalogue)
        self.watchers = watchers = Watchers(settings.max_streams, store, catalogue, tokens)
        writer.on_commit = watchers.note_commit
        builder = tasks.pool("graph", 1)
        self.indexes = indexes = Indexes(
            settings, store, analyzer, self.folder.graphs, builder, tasks.stopping
        )
        self.embedding = embedding = Embedding(settings, store, analyzer, tasks)
        llm = Llm(settings, tasks.detached) if settings.llm_url else None
        reranker = Reranker(settings.reranker, tasks.pool("rerank", bulk_threads(settings)))
        reader = Reader(checks, catalogue, indexes)
        planner = Planner(
            checks, analyzer, embedding, indexes, History(store, indexes, analyzer, embedding)
        )
        searcher = Searcher(checks, catalogue, planner, indexes, reranker)

        self.background = background = Background(store, catalogue, tasks.call)
        self.attempts = attempts = Attempts(writer, AttemptNotes(settings.data))
        self.backfill = Backfill(store, catalogue, writer, embedding, tasks, background, attempts)
        self.sweeper = sweeper = Sweeper(settings, store, catalogue, writer, background, attempts)
        self._upgrade = partial(upgrade, store, catalogue, writer)
        sweeper.on_emptied = self._forget
        registry, configs = (
            Registry(checks, store, catalogue, writer),
            Configs(checks, store, writer),
        )
        self._syncer = Syncer(
            settings, store, writer, registry, sweeper, tasks, background, attempts
        )
        extractor = LlmExtractor(llm, analyzer, embedding) if llm else PatternExtractor(embedding)
        self.flusher = Flusher(
            settings,
            store,
            catalogue,
            writer,
            reader,
            embedding,
            Wording(analyzer),
            tasks,
            configs,
            extractor,
            background,
            attempts,
        )
        importer = Importer(checks, writer, embedding, registry, configs, self.flusher, attempts)
        finder = Finder(checks, searcher, registry)
        contexts = Contexts(checks, writer, reader, embedding, finder)

        recaller = Recaller(checks, writer, embedding, contexts)
        self.recent_turns = RecentTurns()

        self.admin = AdminService(
            checks,
            store,
            catalogue,
            writer,
            embedding,
            indexes,
            sweeper,
            tasks,
            self.lifetime,
            self.fences,
            SetAside(checks, store, catalogue, writer, background, self.flusher),
        )
        services = [
            self.admin,
            AccessService(checks, store, catalogue, writer),
            ConversationService(checks, writer, reader, searcher, embedding),
            MemoryService(checks, writer, reader, searcher, embedding, analyzer, llm),
            ProfileService(
                checks, writer, reader, embedding, self.flusher, store, catalogue, configs, searcher
            ),
            RecallService(checks, reader, embedding, finder, contexts, llm),
            ToolLogService(checks, writer, reader, searcher, llm),
            TransferService(checks, store, catalogue, embedding, importer),
            TurnService(
                checks, writer, reader, embedding, recaller, self.flusher, self.recent_turns
            ),
            WatchService(checks, store, catalogue),
            WorkspaceService(checks, store, writer, searcher, registry, self._syncer, sweeper),
        ]
        return Pipeline(
            services, checks, store, catalogue, tokens, self.fences, embedding, watchers
        )

    def _start_background_work(self) -> None:
        tasks, seconds = self.tasks, self.settings.maintenance_seconds
        self.attempts.record_deaths()
        for search in (self._syncer.find_watched, self.backfill.find_pending):
            search()
            if self.store.is_shared:  # for what other nodes add, or leave when they die
                self.sweeper.searches.append(search)
        self.sweeper.searches += [self.flusher.find_work, self.fences.forget_old]
        if self.store.is_shared:  # other nodes erase too
            tasks.repeat("fencing", self.fences.stop_erased, 0.25)
        tasks.repeat("embedding", self.backfill.run, seconds, self.backfill.wake)
        tasks.repeat("maintenance", self.maintain, seconds)
        tasks.repeat("upgrading", self._upgrade, 10 * seconds)
        tasks.repeat("trimming", self.sweeper.trim_logs, 100 * seconds)  # it looks at every scope
        tasks.repeat("watching", self._syncer.watch, self.settings.watch_seconds)
        pause = 0.1 if self.store.is_shared else seconds  # other nodes cannot wake this one
        tasks.repeat("streaming", self.watchers.look, pause, self.watchers.alarm)
        tasks.repeat("flushing", self.flusher.tick, min(1, seconds))

    def _forget(self, partition: int) -> None:
        self.background.note_dropped()
        self.catalogue.forget_recent()
        self.indexes.forget(partition)
        self.recent_turns.forget(partition)
        self.embedding.embedder.forget(self.catalogue.namespaces([partition])[partition])
