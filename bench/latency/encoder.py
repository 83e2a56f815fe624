"""The native encoder against onnxruntime, on real questions and on equal threads."""

from collections.abc import Callable
from typing import Any

import numpy as np

from bench.latency.corpus import Corpus
from bench.latency.timing import in_turns
from memgrpc.models._bert import available_kernels
from memgrpc.models.onnx_encoder import OnnxEncoder
from memgrpc.settings import DEFAULT_EMBEDDER


def measure(corpus: Corpus) -> dict[str, Any]:
    return compare(corpus.questions[:550])


def compare(questions: list[str]) -> dict[str, Any]:
    """Each time covers tokenising, the model and pooling."""
    figures: dict[str, Any] = {}
    for threads, name in enumerate(["one thread", "two threads"], 1):
        ours, twin = (OnnxEncoder(DEFAULT_EMBEDDER, threads, native) for native in (True, False))
        if not ours.native:
            return {"kernel": None}
        times = in_turns({"native": _alone(ours), "onnxruntime": _alone(twin)}, questions)
        ratio = times["onnxruntime"]["p50"] / times["native"]["p50"]
        figures[name] = times | {"times as fast": ratio}
    cosines = (ours.encode(questions) * twin.encode(questions)).sum(axis=1)
    return figures | {
        "kernel": available_kernels()[0],
        "median tokens": float(np.median([len(ours.ids(text)) for text in questions])),
        "cosine with onnxruntime": {"mean": float(cosines.mean()), "least": float(cosines.min())},
    }


def _alone(encoder: OnnxEncoder) -> Callable[[str], object]:
    return lambda text: encoder.encode_alone([text])
