"""Long runs of one thing, the package's patterns and parsers, and how their work grows."""

import ast
import gc
import importlib
import re
import time
from datetime import UTC, date
from io import StringIO
from pathlib import Path

import regex

import memgrpc
from memgrpc.engine.checks import Checks
from memgrpc.errors import InvalidArgument
from memgrpc.importers.dates import Dates
from memgrpc.importers.formats.chats import read_chats
from memgrpc.importers.formats.memories import memory_record, read_memories
from memgrpc.importers.json_values import read_json
from memgrpc.importers.reading import Reading
from memgrpc.importers.samples import CONTENT_NAMES
from memgrpc.importers.tables import read_table
from memgrpc.memobase_config import load_mapping
from memgrpc.models.passages import split_passages
from memgrpc.models.token_counting import estimate
from memgrpc.services.profile.config import parse_config
from memgrpc.services.profile.extraction import Turn, notes, retractions, statements
from memgrpc.services.profile.extraction.patterns import PATTERNS
from memgrpc.services.profile.extraction.values import value_of
from memgrpc.services.recall.prompt import inert
from memgrpc.services.workspace.documents import parse_document
from memgrpc.services.workspace.lookup import closest_paths
from memgrpc.settings import Settings
from memgrpc.text import dates
from memgrpc.text.analyzer import Analyzer, fold
from memgrpc.text.cues import direction
from memgrpc.text.globs import glob_pattern
from memgrpc.text.snippets import snippet_parts
from memgrpc.v1.profile_pb2 import EntrySource
from memgrpc.v1.workspace_pb2 import File

RUNS = [
    *' \n\t1aA.,-*[{(<"\\`“「中',
    *["\u0301\u0316", "\u0f73", "\uff9e\u0301", "\u0301\u0640\u0316", "🇩", "aB", "a ", "a.", "1:"],
    *["i ", "my ", "so ", "may ", "> ", "- ", "# a\n", "a: ", "*a", "/*", '\\"', "[a](", "1, "],
]
# Ten times the input is ten times the work if linear, and a hundred times if quadratic.
MOST_GROWTH = 35
_NOTICEABLE = 0.002  # seconds; a shorter call is not worth comparing

_ANALYZER, _CHECKS, _TODAY = Analyzer(), Checks(Settings()), date(2024, 5, 6)


def _extract(text):
    notes.notes_in([Turn("user", text, EntrySource())])
    for clause in statements.assertions(statements.in_first_person(text)):
        list(retractions.retractions_in(clause, EntrySource()))
        for pattern in PATTERNS:
            if found := pattern.regex.search(clause):
                value_of(pattern, found)


def _table(text):
    reading = Reading(Dates(UTC))
    return list(
        read_memories(read_table(StringIO(text), CONTENT_NAMES, reading), reading, memory_record)
    )


def _note(text):
    return parse_document("note.md", text, UTC)


# Each is a parser, the errors with which it may refuse, and a text with @ where the run goes.
PARSERS = {
    "terms": (_ANALYZER.terms, (), "a@B"),
    "unspaced terms": (_ANALYZER.terms, (), "中@"),
    "keys": (lambda text: _ANALYZER.keys_of_each([text]), (), "a@B"),
    "fold": (fold, (), "é@"),
    "snippet": (lambda text: snippet_parts(_ANALYZER.marker({"tea"}), text), (), "a@ tea"),
    "dates": (lambda text: dates.asked_periods(text, _TODAY, _TODAY), (), "from may to @ 2023"),
    "stated time": (lambda text: dates.stated_time(text, UTC), (), "2024-05-06T@"),
    "direction": (direction, (), "did before@x"),
    "extraction": (_extract, (), 'I like tea. I pasted "@x'),
    "prompt line": (inert, (), "<@x"),
    "passages": (lambda text: split_passages(text, estimate, 64), (), "a.@x"),
    "note": (_note, (), "# Title\n@x"),
    "note's links": (_note, (), "See [[a]] `b` [c](@x"),
    "logseq properties": (_note, (), "tags:: @x\n- a"),
    "rst": (lambda text: parse_document("note.rst", text, UTC), (), "Title\n=====\n@x"),
    "yaml front matter": (_note, (), "---\ntags: @\n---\nx"),
    "toml front matter": (_note, (), "+++\nx = 1\n@a = 1\n+++\nx"),
    "profile config": (
        lambda text: parse_config("yaml", load_mapping(text)),
        (ValueError, InvalidArgument),
        "event_tags: @1",
    ),
    "json": (lambda text: _CHECKS.json("json", text, "max_file_bytes"), InvalidArgument, "[@1]"),
    "glob": (lambda text: glob_pattern(text).fullmatch("a" * 100 + "/"), re.error, "@b"),
    "file name": (lambda text: closest_paths(f"{text}y", [File(path=f"x{text}")]), (), "@"),
    "imported date": (lambda text: Dates(UTC).read("date", text), ValueError, "1@x"),
    "imported header": (_table, ValueError, "content,@x\ntea"),
    "imported row": (_table, ValueError, "content,tags,date\ntea,@x"),
    "imported chat": (
        lambda text: list(read_chats(read_json(StringIO(text)), Reading(Dates(UTC)))),
        (),
        '{"role": "user", "content": "tea", "more": @1}',
    ),
}


def seconds(work, text):
    """This thread's own CPU time, to which other processes add little."""
    gc.disable()
    try:
        began = time.thread_time()
        work(text)
        return time.thread_time() - began
    finally:
        gc.enable()


def grows_too_fast(work, template, run, size):
    """Compares a run of size characters with a tenth of it. It must look so three times over."""
    small, large = (template.replace("@", run * (n // len(run))) for n in (size // 10, size))
    # One interruption can triple the time of a short call, so that call gets several tries.
    return all(
        (spent := seconds(work, large)) > _NOTICEABLE
        and any(spent > MOST_GROWTH * seconds(work, small) for _ in range(3))
        for _ in range(3)
    )


def package_patterns():
    """Each pattern's name, and the pattern, and whether it is only ever tried at one place."""
    root = Path(memgrpc.__file__).parent
    for path in sorted(root.rglob("*.py")):
        source, parts = path.read_text(), path.relative_to(root).with_suffix("").parts
        if not re.search(r"^import re(gex)?$", source, re.MULTILINE):
            continue
        for node in ast.walk(ast.parse(source)):
            match node:
                case ast.Call(
                    ast.Attribute(ast.Name("re"), method), [ast.Constant(str(written)), _, *_]
                ) if method != "compile":
                    yield f"{path.stem}:{written}", re.compile(written), method.endswith("match")
        if ".compile(" in source:
            module = importlib.import_module(
                ".".join(["memgrpc", *parts]).removesuffix(".__init__")
            )
            for name, value in vars(module).items():
                uses = set(re.findall(rf"\b{name}\b(\.\w+| =|)", source)) - {" ="}
                is_anchored = bool(uses) and uses <= {".match", ".fullmatch"}
                if re.search(rf"^{name}\b", source, re.MULTILINE):
                    yield from ((f"{path.stem}.{name}", p, is_anchored) for p in _within(value))


def _within(value):
    if isinstance(value, re.Pattern | regex.Pattern):
        yield value
    elif isinstance(value, list | tuple | dict):
        for item in value.values() if isinstance(value, dict) else value:
            yield from _within(item)
