"""The server's settings: from flags, then MEMGRPC_* variables, then a TOML file."""

import json
import math
import os
import re
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import Field, dataclass, field, fields
from datetime import tzinfo
from functools import cached_property
from pathlib import Path
from typing import Any, TypeVar

from memgrpc.addresses import DEFAULT_ADDRESS
from memgrpc.errors import InvalidArgument, invalid, quoted
from memgrpc.text_files import decode, decode_utf8

T = TypeVar("T")
KIB, MIB, GIB = 1 << 10, 1 << 20, 1 << 30
DEFAULT_EMBEDDER = "sentence-transformers/all-MiniLM-L6-v2"
DEFAULT_COLLECTIONS: Mapping[str, tuple[str, ...]] = {
    "posts": ("/Blog Posts/",),
    "outlines": ("/Post Outlines/",),
    "prompts": ("/Prompt*",),
    "kb": ("/KB*",),
}

# The client's variables, and those that Kubernetes sets for a Service named memgrpc.
_NOT_SETTINGS = re.compile(
    r"MEMGRPC_(CONFIG|ADDRESS|TOKEN|(CA|CERT|KEY)_FILE|NAMESPACE|USER|MODEL|PROJECT|TEAM"
    r"|(\w+_)?(SERVICE_\w+|PORT(_\w+)?))"
)
_BOOLEANS = dict.fromkeys(["1", "true", "yes", "on"], True) | dict.fromkeys(
    ["0", "false", "no", "off"], False
)


def cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def _user_data_folder() -> Path:
    import platformdirs

    return platformdirs.user_data_path("memgrpc")


def setting(default: T, help: str, low: float = 1, high: float = 2**62) -> T:
    """A field with its help text and, for a number, its range."""
    return field(default=default, metadata={"help": help, "low": low, "high": high})


@dataclass(frozen=True, eq=False, repr=False)  # a repr would show the API key
class Settings:
    data: Path = field(default_factory=_user_data_folder, metadata={"help": "The data folder."})
    store: str = setting(
        "", "A postgresql:// URL, to keep the records there and not in the folder."
    )
    listen: str = setting(DEFAULT_ADDRESS, "HOST:PORT or unix:PATH. Port 0 takes a free one.")
    http: str = setting("", "HOST:PORT for the console, the JSON API, and mem0's and Memobase's.")
    http_hosts: str = setting("", "More names that the HTTP port answers to, with commas between.")
    cors_origins: str = setting(
        "", "Origins whose pages may call the HTTP port, such as https://app.example, with commas."
    )
    metrics: str = setting("", "HOST:PORT for metrics and health probes alone, with no token.")
    allow_insecure_remote: bool = setting(
        False, "Listen beyond loopback with no tokens: whoever reaches the port reads everything."
    )
    tls_cert: Path | None = setting(None, "The server's certificate chain (PEM). It turns TLS on.")
    tls_key: Path | None = setting(None, "That certificate's private key.")
    tls_client_ca: Path | None = setting(None, "Demand a client certificate signed by this CA.")
    rate_limit: float = setting(0.0, "Calls a second for each token; 0 is no limit.", 0, 1e9)
    default_user_id: str = setting("", "The user of a request that names none.")
    default_model_id: str = setting("", "The model id of a request that names none.")
    protect_trusted: bool = setting(
        False, "Refuse every write that would replace a memory with more trust than its own."
    )
    mask_secrets: bool = setting(
        False, "Mask keys and passwords, and drop text marked as private, in all that is stored."
    )
    log_level: str = setting("info", "debug, info, warning or error.")
    log_format: str = setting("text", "text or json.")

    embedder: str = setting(
        DEFAULT_EMBEDDER, "A model on Hugging Face, a folder that holds one, or none."
    )
    embedder_url: str = setting(
        "", "An OpenAI-compatible or Ollama endpoint that runs the embedder, in place of this CPU."
    )
    embedder_api_key: str = setting("", "That endpoint's key. Prefer the variable to the flag.")
    embedder_headers: Mapping[str, Any] = field(
        default_factory=dict, metadata={"help": "More HTTP headers for it, as a table or JSON."}
    )
    embedder_timeout: float = setting(
        30.0, "Seconds to wait for the whole of its answer.", 0.01, 1e6
    )
    embedder_query_prefix: str = setting(
        "auto", "What the embedder sees before a query: a text, none, or auto for the model's own."
    )
    embedder_document_prefix: str = setting("auto", "The same before a record's text.")
    reranker: str = setting(
        "cross-encoder/ms-marco-MiniLM-L6-v2", "The model or folder that rerank uses."
    )
    token_counter: str = setting(
        "embedder",
        "What counts a context's tokens: embedder, estimate, bytes, a model or a folder.",
    )
    embedding_threads: int = setting(0, "Threads for bulk embedding; 0 is one a core.", 0, 1024)
    query_threads: int = setting(
        2,
        "Threads that embed a query when no other request runs. With more than 1, a large search "
        "also uses two. 1 saves CPU.",
        1,
        64,
    )
    embedding_cache_size: int = setting(4096, "How many recent embeddings to keep.", 0)

    stemmer: str = setting("english", "The Snowball stemmer for Latin script, or none.")
    bm25_k1: float = setting(1.5, "BM25's term saturation.", 0, 1000)
    bm25_b: float = setting(0.75, "BM25's length normalisation.", 0, 1)
    rrf_k: float = setting(10.0, "RRF's k.", 0, 1e6)
    keyword_weight: float = setting(1.5, "The keyword ranking's weight in RRF.", 0, 1e6)
    semantic_weight: float = setting(1.0, "The semantic ranking's weight in RRF.", 0, 1e6)
    disabled_signals: str = setting("", "Ranking signals to switch off, with commas between.")
    time_zone: str = setting("UTC", "Where days begin and end, unless a query says.")
    sign_threshold: int = setting(
        50_000, "An index with this many vectors scans their signs, and rescores the best."
    )
    sign_limit: int = setting(20_000_000, "At this many vectors, a graph replaces the signs.")
    graph_threshold: int = setting(
        50_000, "An index with this many vectors gets an HNSW graph, unless its signs serve it."
    )
    graph_ef: int = setting(
        200, "A graph search's breadth: more is slower and surer. It grows past 100,000 vectors."
    )
    index_cache_bytes: int = setting(GIB, "Memory for cached indexes.")

    workspace_roots: tuple[Path, ...] = setting(
        (), "Folders that any caller may add as workspaces, with colons between."
    )
    collections: Mapping[str, tuple[str, ...]] = field(
        default_factory=lambda: DEFAULT_COLLECTIONS,
        metadata={"help": "Named globs of workspace files: a TOML table, or the same in JSON."},
    )
    watch_seconds: float = setting(2.0, "How often watched folders are looked at.", 0.01, 1e6)
    idle_seconds: float = setting(
        600.0, "A background server exits after so long unused.", 0.1, 1e9
    )

    llm_url: str = setting("", "An OpenAI-compatible endpoint for profiles. Chats are sent there.")
    llm_model: str = setting("gpt-4o-mini", "The model that extracts.")
    llm_summary_model: str = setting("", "The model that writes summaries, if another.")
    llm_api_key: str = setting("", "That endpoint's key. Prefer the variable to the flag.")
    llm_headers: Mapping[str, Any] = field(
        default_factory=dict, metadata={"help": "More HTTP headers for it, as a table or JSON."}
    )
    llm_timeout: float = setting(120.0, "Seconds to wait for the whole of one answer.", 0.01, 1e6)
    language: str = setting("en", "What the LLM writes in: en or zh.")
    profile: Mapping[str, Any] = field(
        default_factory=dict,
        metadata={"help": "Slots, modes and event tags: a TOML table, or JSON."},
    )
    flush_tokens: int = setting(1024, "A buffer is flushed at this size.")
    flush_idle_seconds: float = setting(3600.0, "Or after so long with no insert.", 0, 1e9)
    flush_chunk_tokens: int = setting(16_384, "The most chat that one LLM call is given.", 64)
    persistent_chat_blobs: bool = setting(False, "Keep chats after they are flushed.")
    learn_memories: bool = setting(True, "Keep a chat's decisions, plans and the like as memories.")
    max_sub_topics: int = setting(15, "Past so many in a topic, facts go to its sub-topic other.")
    max_slot_tokens: int = setting(128, "Past this size, an entry's oldest parts give way.")

    max_store_bytes: int = setting(256 * GIB, "The most the folder's store may grow to.", MIB)
    store_connections: int = setting(16, "The most pooled connections to PostgreSQL.", 2, 1024)
    store_cache_bytes: int = setting(4 * GIB, "Disk for a node's copies of the scopes it serves.")
    log_retention_days: float = setting(
        30.0, "How long the log, and so the audit, is kept.", 0, 1e5
    )
    retention_days: Mapping[str, float] = field(
        default_factory=dict,
        metadata={"help": "How long each kind is kept: a TOML table, or message=90,tool_call=7."},
    )
    maintenance_seconds: float = setting(30.0, "How often expired data is deleted.", 0.01, 1e6)
    workers: int = setting(64, "Requests served at once.", 1, 1024)
    max_waiting: int = setting(512, "Requests that may wait for a worker.", 0, 1e4)
    max_streams: int = setting(256, "Streams of watch that may be open at once.", 1, 1e4)
    body_seconds: float = setting(
        60.0, "How long a request may take to arrive, or a reply to be read.", 0.1, 1e6
    )
    drain_seconds: float = setting(20.0, "How long a stopping server lets requests finish.", 0, 1e6)

    max_id_bytes: int = setting(128, "The longest id, key, tag or other name.")
    max_tags: int = setting(64, "The most tags on a record.")
    max_content_bytes: int = setting(MIB, "The longest content, or tool arguments or result.")
    max_metadata_bytes: int = setting(64 * KIB, "The longest metadata.")
    max_json_depth: int = setting(32, "The deepest nesting of JSON.", 1, 200)
    max_file_bytes: int = setting(16 * MIB, "The largest workspace file that is read.")
    max_query_bytes: int = setting(32 * KIB, "The longest query.")
    max_results: int = setting(1000, "The most hits, or records on a page.")
    max_batch: int = setting(1000, "The most records in a batch, or values in a filter's list.")
    max_further_scopes: int = setting(16, "The most further scopes in a search.", 0)
    max_message_bytes: int = setting(
        64 * MIB, "The largest request. It bounds the size of replies too.", KIB, 2**31 - 1
    )

    @property
    def query_cores(self) -> int:
        return min(self.query_threads, cores())

    @cached_property
    def zone(self) -> tzinfo:
        from memgrpc.times import zone_named  # not on the path of a quick command

        return zone_named("time_zone", self.time_zone)


FIELDS = {spec.name: spec for spec in fields(Settings)}


def load_settings(config: str | os.PathLike[str] | None = None, **given: Any) -> Settings:
    """Settings from the arguments that are not None, then the environment, then the file."""
    config = config or os.environ.get("MEMGRPC_CONFIG")
    values: dict[str, Any] = {}
    if config:
        path = Path(config).expanduser()
        values |= _checked(_read_file(path), lambda name: f"{name} in {path}", path.parent)
    variables = {
        name.removeprefix("MEMGRPC_").lower(): value
        for name, value in os.environ.items()
        if name.startswith("MEMGRPC_") and value and not _NOT_SETTINGS.fullmatch(name)
    }
    values |= _checked(variables, lambda name: f"MEMGRPC_{name.upper()}", Path())
    given = {name: value for name, value in given.items() if value is not None}
    return Settings(**values | _checked(given, str, Path()))


def _read_file(path: Path) -> dict[str, Any]:
    import tomllib  # like difflib below, not on the path of a quick command

    is_yaml = path.suffix.lower() in (".yaml", ".yml")
    try:
        if not is_yaml:
            return tomllib.loads(decode_utf8(path.read_bytes()))
        text = decode(path.read_bytes())
    except OSError as error:
        raise InvalidArgument(f"cannot read the settings file {path}: {error.strerror}") from None
    except ValueError as error:
        syntax = "YAML" if is_yaml else "TOML"
        raise InvalidArgument(f"{path} is not valid {syntax}: {error}") from None
    from memgrpc.memobase_config import settings_in

    return settings_in(path, text)


def _checked(
    values: Mapping[str, Any], label: Callable[[str], str], folder: Path
) -> dict[str, Any]:
    for name in values.keys() - FIELDS.keys():
        from difflib import get_close_matches

        close = get_close_matches(name.lower(), FIELDS, 1)
        raise invalid(label(name), "is not a setting" + "".join(f"; try {c}" for c in close))
    return {name: _parsed(FIELDS[name], v, label(name), folder) for name, v in values.items()}


def _parsed(spec: Field[Any], value: Any, label: str, folder: Path) -> Any:
    """A value of the setting's type. Relative paths start at folder."""
    if spec.name == "collections":
        return _collections(value, label)
    if spec.name in ("profile", "embedder_headers", "llm_headers"):
        with suppress(ValueError, TypeError):
            return dict(json.loads(value) if isinstance(value, str) else value)
        raise invalid(label, "must be a table")
    if spec.name == "retention_days":
        return _days_by_kind(value, label)
    if spec.name.startswith("tls_"):
        return _parsed(FIELDS["data"], value, label, folder)
    if spec.name == "workspace_roots":
        paths = value if isinstance(value, list | tuple) else str(value).split(os.pathsep)
        return tuple(_parsed(FIELDS["data"], path, label, folder) for path in paths if path != "")
    if spec.type is bool:
        if str(value).lower() not in _BOOLEANS:
            raise invalid(label, f"must be true or false, not {quoted(value)}")
        return _BOOLEANS[str(value).lower()]
    if spec.type is int or spec.type is float:
        return _number(spec, value, label)
    if not isinstance(value, str | os.PathLike) or (spec.type is Path and not value):
        raise invalid(label, f"must be text, not {quoted(value)}")
    if spec.type is Path:
        return (folder / Path(value).expanduser()).absolute()
    return os.fspath(value)


def _collections(value: Any, label: str) -> dict[str, tuple[str, ...]]:
    try:
        table = json.loads(value) if isinstance(value, str) else value
        found = {name: (v,) if isinstance(v, str) else tuple(v) for name, v in table.items()}
        if "all" not in found and all(isinstance(g, str) for v in found.values() for g in v):
            return found
    except (ValueError, TypeError, AttributeError):
        pass
    raise invalid(label, 'must give each name but "all" a glob or a list of globs')


def _days_by_kind(value: Any, label: str) -> dict[str, float]:
    with suppress(ValueError, TypeError):
        if isinstance(value, str):
            value = [pair.split("=") for pair in value.split(",") if pair.strip()]
        days = {name.strip(): float(number) for name, number in dict(value).items()}
        if all(0 < number <= 1e5 for number in days.values()):
            return days
    raise invalid(label, "must give each kind a number of days above 0, as in message=90")


def _number(spec: Field[Any], value: Any, label: str) -> float:
    low, high = spec.metadata["low"], spec.metadata["high"]
    try:
        number = int(str(value)) if spec.type is int else float(str(value))
    except ValueError:
        number = math.nan
    if not low <= number <= high:
        kind = "a whole number" if spec.type is int else "a number"
        bounds = f"of at least {low:.12g}" if high == 2**62 else f"from {low:.12g} to {high:.12g}"
        raise invalid(label, f"must be {kind} {bounds}, not {quoted(value)}")
    return number
