"""A pytest plugin that runs LangGraph's own store tests on MemgrpcStore, in place of its stores."""

import tempfile
import uuid
from contextlib import nullcontext

import langgraph.store.memory
import langgraph.store.sqlite
import pytest

import memgrpc
from memgrpc.integrations.langgraph import MemgrpcStore

# docs/adapters.md gives users these reasons.
DIFFERENCES = {
    "test_embed_with_path": "an item's fields are embedded together",
    "test_scores": "the server embeds, with its own model",
    "test_vector_store_initialization": "the server embeds, so there is no index_config",
    "test_nonnull_migrations": "about SQLite's tables",
    "test_no_running_loop": "blocking calls work in an event loop",
    "test_sql_injection_vulnerability": "any text is a filter's key, and none is refused",
    "test_search_rejects_nul_namespace_prefix": "a batch takes any label",
    "test_batch_rejects_invalid_namespace_labels": "a batch takes any label",
    "test_abatch_rejects_invalid_namespace_labels": "a batch takes any label",
    "test_sync_methods_reject_invalid_namespace_labels": "a batch takes any label",
}


class Done:
    """The async tests await `setup`, and the others do not."""

    def __await__(self):
        return iter(())


def pytest_configure(config):
    folder = tempfile.TemporaryDirectory()
    client = memgrpc.open(folder.name)
    config.add_cleanup(folder.cleanup)
    config.add_cleanup(client.close)
    # Loading the model makes loggers in another thread, which breaks pytest if it is listing them.
    client.scope("other", "graph").remember("This waits for the model")

    class Store(MemgrpcStore):
        def __init__(self, *, index=None):
            fields = (index or {}).get("fields") or (index or {}).get("text_fields")
            scope = client.scope(str(uuid.uuid4()), "graph")
            super().__init__(scope, fields=fields, mode="semantic")

        @classmethod
        def from_conn_string(cls, path, **options):
            return nullcontext(cls(**options))

        def setup(self):
            return Done()

    langgraph.store.memory.InMemoryStore = Store
    langgraph.store.sqlite.SqliteStore = langgraph.store.sqlite.AsyncSqliteStore = Store


def pytest_collection_modifyitems(items):
    # Those that use a file would only repeat the others.
    items[:] = [item for item in items if "file" not in item.name.partition("[")[2]]
    for item in items:
        if reason := DIFFERENCES.get(item.originalname):
            item.add_marker(pytest.mark.xfail(reason=reason))
