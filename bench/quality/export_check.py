"""Compares memgrpc's ONNX exports with sentence-transformers, which runs in another environment."""

import argparse
import json
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import numpy as np

from bench.harness import report
from memgrpc.models.onnx_encoder import OnnxEncoder
from memgrpc.models.reranker import Reranker
from memgrpc.settings import Settings

EMBEDDERS = [
    "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2",
    "distilbert/distilbert-base-uncased",
    "FacebookAI/roberta-base",
]
QUERY = "When does the ferry leave?"
TEXTS = [
    "The ferry to the island leaves at nine.",
    "Die Fähre legt um neun Uhr ab.",
    "周六去图书馆还书",
    "Rotate the password. " * 20,
    "Boats depart each morning from the old harbour, weather permitting.",
]
REFERENCE = """
import json, sys
from sentence_transformers import CrossEncoder, SentenceTransformer
import torch
embedders, reranker, query, texts = json.load(sys.stdin)
models = map(SentenceTransformer, embedders)
found = [model.encode(texts, normalize_embeddings=True).tolist() for model in models]
pairs = [(query, text) for text in texts]
logits = CrossEncoder(reranker).predict(pairs, activation_fn=torch.nn.Identity())
print(json.dumps([found, logits.tolist()]))
"""


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--python", default=sys.executable, help="one with sentence-transformers")
    given = json.dumps([EMBEDDERS, Settings.reranker, QUERY, TEXTS])
    printed = subprocess.check_output(
        [parser.parse_args().python, "-c", REFERENCE], input=given, text=True
    )
    embeddings, logits = json.loads(printed.splitlines()[-1])
    figures = {}
    for name, theirs in zip(EMBEDDERS, embeddings, strict=True):
        difference = np.abs(OnnxEncoder(name).encode(TEXTS) - theirs).max()
        figures[f"{name}, largest difference"] = f"{difference:.1e}"
    ours = Reranker(Settings.reranker, ThreadPoolExecutor(1)).score(QUERY, TEXTS, lambda: None)
    figures["int8 reranker, largest difference"] = f"{np.abs(np.subtract(ours, logits)).max():.2f}"
    figures["range of its logits"] = f"{min(logits):.1f} to {max(logits):.1f}"
    report("export_check", figures)


if __name__ == "__main__":
    main()
