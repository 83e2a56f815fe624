"""One face for the two generations of the tokenizers library."""

import json
from collections.abc import Callable, Iterable
from pathlib import Path

import tokenizers

from memgrpc.models.files import ModelError
from memgrpc.text.scanning import PIECE, pieces


class Tokenizer:
    """Never pads or truncates, and reads a literal "[SEP]" as text. Safe between threads."""

    def __init__(self, path: Path) -> None:
        try:
            description = json.loads(path.read_bytes()) | {"truncation": None, "padding": None}
            tokenizer = tokenizers.Tokenizer.from_str(json.dumps(description))
        except Exception as error:
            raise ModelError(f"{path} is damaged or not a tokenizer: {error}") from error
        if hasattr(tokenizer, "compile"):
            tokenizer = tokenizer.compile()
            options = {"encode_special_tokens": True}
        else:
            tokenizer.encode_special_tokens = True
            options = {}
        self._ids: Callable[[str], list[int]] = lambda text: (
            tokenizer.encode(text, add_special_tokens=False, **options).ids
        )

        wrapped, bare = tokenizer.encode("a").ids, self.ids("a")
        at = wrapped.index(bare[0])
        self.opening: list[int] = wrapped[:at]
        self.closing: list[int] = wrapped[at + len(bare) :]
        pair = tokenizer.encode(*([("a", "a")] if options else ["a", "a"])).ids
        self.between: list[int] = pair[at + len(bare) : len(pair) - len(bare + self.closing)]
        self.id_of: Callable[[str], int | None] = tokenizer.token_to_id
        model = description["model"]
        vocabulary = model["vocab"]
        self.is_english_wordpiece = "continuing_subword_prefix" in model and (
            "##ing" in vocabulary
            and "because" in vocabulary
            and sum(map(str.isascii, vocabulary)) > 0.9 * len(vocabulary)
        )
        self.vocabulary: Callable[[], dict[str, int]] = lambda: json.loads(path.read_bytes())[
            "model"
        ]["vocab"]
        self.unknown: int | None = model.get("unk_id")
        if model.get("unk_token"):
            self.unknown = tokenizer.token_to_id(model["unk_token"])

    def count_known(self, words: Iterable[str]) -> int:
        """How many of them are tokens as they stand."""
        ids = [*map(self.id_of, words)]
        return len(ids) - ids.count(None)

    def ids(self, text: str) -> list[int]:
        """Without the special tokens at the ends."""
        if len(text) <= PIECE:
            return self._ids(text)
        return [number for piece in pieces(text) for number in self._ids(piece)]
