"""What the embedder needs from a model."""

from typing import Protocol

import numpy as np
from numpy.typing import NDArray


class Encoder(Protocol):
    variant: str  # which weights are in use, for health
    max_tokens: int  # of one passage
    batch_size: int  # how many texts to give `encode` at once

    def count_tokens(self, text: str) -> int: ...

    def readability(self, text: str) -> float:
        """From 0, if the model knows none of the text, to 1."""

    def related_terms(self, words: list[str]) -> list[bytes]:
        """For each, the nearest as related_words.py packs them; none if the model cannot tell."""

    def topics(self, sentences: list[str]) -> NDArray[np.float32] | None:
        """A rough vector for each, made without running the model; None if it cannot tell."""

    def encode(self, texts: list[str]) -> NDArray[np.float32]:
        """A unit vector for each text, which is cut at max_tokens. Raises ModelError."""

    def encode_alone(self, texts: list[str]) -> NDArray[np.float32]:
        """The same vectors, sooner if it can use cores that nothing else wants."""
