"""Sentence embeddings from an ONNX file, by the native encoder or by onnxruntime."""

import atexit
import logging
import re
import threading
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

import numpy as np
import onnxruntime
from numpy.typing import NDArray

from memgrpc.models._bert import NativeBert
from memgrpc.models.bert_graph import read_bert
from memgrpc.models.export import exported
from memgrpc.models.files import ModelError, ModelFiles
from memgrpc.models.onnx_file import OnnxFile
from memgrpc.models.related_words import related_words
from memgrpc.models.token_table import TokenTable
from memgrpc.models.tokenizer import Tokenizer
from memgrpc.settings import DEFAULT_EMBEDDER
from memgrpc.text._words import keys_of

log = logging.getLogger(__name__)

_INT8 = ("onnx/model_quantized.onnx", "model_quantized.onnx")
_FLOAT = ("onnx/model.onnx", "model.onnx")
_PLAIN = r"(Transformer|Pooling|Normalize)$"
_COPIED_BYTES = 128 << 20  # a larger model is never held twice
SHORT_TOKENS = 128  # up to which a text, with its special tokens, goes to the native encoder
_AGREEMENT = 0.97  # the least cosine between two sound ways to run one model
_WORDS = re.compile(r"[^\W\d_]+")

# int8 products can saturate on a CPU without VNNI. This is how the default model's float
# embedding of the sentence begins, in thousandths.
CHECK_SENTENCE = "The ferry to the island leaves at nine, weather permitting."
CHECK_START = (
    74, 7, 62, 61, 66, 38, -11, 19, -108, 4, 9, -10, -42, 8, 20, -4,
    -33, -72, -62, 5, 74, 41, -69, -51, 57, -16, 19, -9, 9, -1, -82, 62,
    -138, 13, 45, 78, 26, -44, 4, 21, 28, -38, 56, 45, 10, 14, 73, -30,
)  # fmt: skip

# Nobody waits for the thread that loads a model, and onnxruntime aborts the process if Python ends
# that thread inside it. So an exit waits for the session that is being built, and allows no other.
_building = threading.RLock()
atexit.register(_building.acquire)


class Session:
    """A BERT-like graph that runs in the caller's thread, with helpers if threads is over 1."""

    def __init__(
        self, path: Path, threads: int = 1, borrowed: Mapping[str, NDArray[Any]] | None = None
    ) -> None:
        """It keeps no copy of the borrowed tensors, which stand for the file's of those names."""
        onnxruntime.disable_telemetry_events()
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads, options.inter_op_num_threads = threads, 1
        # Helpers spin between the steps of a run, and sleep as soon as it ends.
        options.add_session_config_entry("session.force_spinning_stop", "1")
        options.log_severity_level = 3
        self._borrowed = {
            name: onnxruntime.OrtValue.ortvalue_from_numpy(tensor)
            for name, tensor in (borrowed or {}).items()
        }
        for name, value in self._borrowed.items():
            options.add_initializer(name, value)
        try:
            with _building:
                self._session = onnxruntime.InferenceSession(
                    str(path), options, providers=["CPUExecutionProvider"]
                )
        except Exception as error:
            raise ModelError(f"{path} is damaged or not an ONNX model: {error}") from error
        self._inputs = [given.name for given in self._session.get_inputs()]
        self._outputs = [self._session.get_outputs()[0].name]

    def run(self, ids: list[int], second_from: int | None = None) -> NDArray[np.float32]:
        """One sequence at a time: an int8 model's results vary with the rest of a batch."""
        tokens = np.array([ids], np.int64)
        segments = np.zeros_like(tokens)
        if second_from is not None:
            segments[0, second_from:] = 1
        known: dict[str, Any] = {
            "input_ids": tokens,
            "attention_mask": np.ones_like(tokens),
            "token_type_ids": segments,
        }
        feed = {name: known[name] for name in self._inputs}
        output: NDArray[np.float32] = self._session.run(self._outputs, feed)[0][0]
        return output


class OnnxEncoder:
    """With native off, every text goes to onnxruntime, which is the native encoder's twin."""

    batch_size = 1

    def __init__(
        self,
        name: str,
        query_threads: int = 1,
        native: bool = True,
        stem_keys: Callable[[list[str]], bytes] = keys_of,
    ) -> None:
        files = ModelFiles(name)
        self.tokenizer = Tokenizer(files.require("tokenizer.json"))
        length = files.config("sentence_bert_config.json").get("max_seq_length") or 256
        self.max_tokens = length - len(self.tokenizer.opening + self.tokenizer.closing)
        self._first_token = _pools_first_token(files)
        self.native: NativeBert | None = None
        self._use(path := files.find(*_INT8, *_FLOAT) or exported(files))
        if self.variant == _INT8[1] and not self._int8_is_sound(files):
            log.warning("the int8 model is inexact on this CPU; using the float model")
            self._use(path := files.require(*_FLOAT))
        is_small = sum(p.stat().st_size for p in path.parent.glob(f"{path.name}*")) < _COPIED_BYTES
        # Either way to be faster takes a second copy of the weights, so only one is used.
        if is_small and native and self.variant == _INT8[1]:
            self._add_native(path, query_threads)
        self._shared_out = self._session
        if is_small and query_threads > 1 and not self.native:
            self._shared_out = Session(path, query_threads)
        is_english = self.tokenizer.is_english_wordpiece
        self._related = related_words(path, self.tokenizer, stem_keys) if is_english else None
        rows = self.native.input_table if self.native else None
        self._table = TokenTable(path, self.tokenizer, rows) if is_english else None

    def related_terms(self, words: list[str]) -> list[bytes]:
        return self._related.of_each(words) if self._related else [b""] * len(words)

    def topics(self, sentences: list[str]) -> NDArray[np.float32] | None:
        return self._table.topics(sentences) if self._table else None

    def count_tokens(self, text: str) -> int:
        return len(self.tokenizer.ids(text))

    def ids(self, text: str) -> list[int]:
        """What the model is given for a text."""
        tokenizer = self.tokenizer
        return tokenizer.opening + tokenizer.ids(text)[: self.max_tokens] + tokenizer.closing

    def readability(self, text: str) -> float:
        text = text[:1000]
        ids = self.tokenizer.ids(text)
        if not ids or ids.count(self.tokenizer.unknown or -1) >= len(ids) / 2:
            return 0.0
        words = _WORDS.findall(text.lower())
        if not words or not self.tokenizer.is_english_wordpiece:
            return 1.0
        # An English vocabulary can spell out any European word, but knows nothing by it. English
        # text, even technical, has over 60% of its words there whole; other languages have less.
        known = self.tokenizer.count_known(filter(str.isascii, words)) / len(words)
        return min(max((known - 0.45) / 0.25, 0.05), 1.0)

    def encode(self, texts: list[str]) -> NDArray[np.float32]:
        return self._encode_all(texts, False)

    def encode_alone(self, texts: list[str]) -> NDArray[np.float32]:
        return self._encode_all(texts, True)

    def _encode_all(self, texts: list[str], is_alone: bool) -> NDArray[np.float32]:
        if len(texts) == 1:
            return self._encode(texts[0], is_alone)[np.newaxis]
        return np.array([self._encode(text, is_alone) for text in texts])

    def _encode(self, text: str, is_alone: bool = False) -> NDArray[np.float32]:
        """Only its length decides what runs a text, so its vector does not vary with the load."""
        ids = self.ids(text)
        if self.native and len(ids) <= SHORT_TOKENS:
            return self.native.encode(ids, is_alone)
        vector = (self._shared_out if is_alone else self._session).run(ids)
        if vector.ndim == 2:
            vector = vector[0] if self._first_token else vector.sum(axis=0)
        unit: NDArray[np.float32] = vector / np.sqrt(vector @ vector)
        return unit

    def _use(self, path: Path) -> None:
        self._session, self.variant = Session(path), path.name

    def _add_native(self, path: Path, threads: int) -> None:
        try:
            bert, tables = _native_bert(path, self._first_token, threads)
            cosine = bert.encode(self.ids(CHECK_SENTENCE)) @ self._encode(CHECK_SENTENCE)
        except ValueError as error:
            log.info("onnxruntime embeds all texts, as the native encoder cannot: %s", error)
            return
        if not cosine > _AGREEMENT:
            log.warning("onnxruntime embeds all texts: the native encoder's cosine is %.3f", cosine)
            return
        self.native = bert
        # The input table is half of a small model, and both can read the one copy.
        del self._session  # so that the new one takes its memory
        self._session = Session(path, borrowed=tables)

    def _int8_is_sound(self, files: ModelFiles) -> bool:
        vector = self._encode(CHECK_SENTENCE)
        if files.name == DEFAULT_EMBEDDER:  # checked without fetching the float model
            found, expected = vector[: len(CHECK_START)], np.array(CHECK_START)
        elif path := files.find(*_FLOAT):
            int8, self._session = self._session, Session(path)
            found, expected = vector, self._encode(CHECK_SENTENCE)
            self._session = int8
        else:
            return True
        lengths = np.linalg.norm(found) * np.linalg.norm(expected)
        return bool(found @ expected > _AGREEMENT * lengths)


def _native_bert(
    path: Path, first_token: bool, threads: int
) -> tuple[NativeBert, dict[str, NDArray[Any]]]:
    """With the tensors that it holds just as the file does, by their names there."""
    bert = read_bert(file := OnnxFile(path))
    native = NativeBert(bert, SHORT_TOKENS, first_token, threads)
    names = (name for name, tensor in file.tensors.items() if tensor is bert.tensors[0])
    return native, dict.fromkeys(names, native.input_table)


def _pools_first_token(files: ModelFiles) -> bool:
    """Otherwise it takes the mean. A model that does anything else is refused."""
    modes = files.config("1_Pooling/config.json")
    chosen = [name for name, on in modes.items() if name.startswith("pooling_mode_") and on]
    chosen = chosen or [modes.get("pooling_mode", "mean")]
    extra = [m["type"] for m in files.config("modules.json") if not re.search(_PLAIN, m["type"])]
    if extra or len(chosen) > 1 or not re.search(r"cls(_token)?$|mean(_tokens)?$", chosen[0]):
        raise ModelError(f"{files.name} needs {', '.join(extra or chosen)}, which is not supported")
    return "cls" in chosen[0]
