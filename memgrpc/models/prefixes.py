"""The words that some embedders were trained to see before a query and before a document."""

import re
from typing import NamedTuple

from memgrpc.settings import Settings

AUTO = "auto"


class Prefixes(NamedTuple):
    query: str = ""
    document: str = ""


_BY_NAME = {
    r"\be5-(small|base|large)(?!-instruct)": Prefixes("query: ", "passage: "),
    r"nomic-embed-text": Prefixes("search_query: ", "search_document: "),
    r"bge-(small|base|large)-zh": Prefixes("为这个句子生成表示以用于检索相关文章："),
    r"bge-(small|base|large)": Prefixes(
        "Represent this sentence for searching relevant passages: "
    ),
}


def prefixes_of(settings: Settings, by_name: bool = True) -> Prefixes:
    """What the settings give. Where they say auto, that is the model's own if by_name."""
    name = settings.embedder.lower().rstrip("/").rpartition("/")[2] if by_name else ""
    known = next((own for model, own in _BY_NAME.items() if re.search(model, name)), Prefixes())
    given = settings.embedder_query_prefix, settings.embedder_document_prefix
    return Prefixes(
        *({AUTO: own, "none": ""}.get(text, text) for text, own in zip(given, known, strict=True))
    )
