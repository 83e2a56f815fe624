"""One face for the two generations of the tokenizers library."""

import json
from collections.abc import Callable
from pathlib import Path

import tokenizers


class Tokenizer:
    """Never pads or truncates, and reads a literal "[SEP]" as text. Safe between threads."""

    def __init__(self, path: Path) -> None:
        description = json.loads(path.read_bytes()) | {"truncation": None, "padding": None}
        tokenizer = tokenizers.Tokenizer.from_str(json.dumps(description))
        self.ids: Callable[[str], list[int]]  # without the special tokens at the ends
        if hasattr(tokenizer, "compile"):
            tokenizer = tokenizer.compile()
            options = {"encode_special_tokens": True}
        else:
            tokenizer.encode_special_tokens = True
            options = {}
        self.ids = lambda text: tokenizer.encode(text, add_special_tokens=False, **options).ids

        wrapped, bare = tokenizer.encode("a").ids, self.ids("a")
        at = wrapped.index(bare[0])
        self.opening: list[int] = wrapped[:at]
        self.closing: list[int] = wrapped[at + len(bare) :]
        model = description["model"]
        self.unknown: int | None = model.get("unk_id")
        if model.get("unk_token"):
            self.unknown = tokenizer.token_to_id(model["unk_token"])
