"""Fills the caches with the default models, so that a server needs no network afterwards."""

from memgrpc.engine import Tasks
from memgrpc.models.files import ModelFiles
from memgrpc.models.onnx_encoder import OnnxEncoder
from memgrpc.models.reranker import Reranker
from memgrpc.settings import Settings

defaults = Settings()
OnnxEncoder(defaults.embedder)
# The CPU that serves may fail the check of the int8 weights, though this one passes it.
ModelFiles(defaults.embedder).require("onnx/model.onnx")
Reranker(defaults.reranker, Tasks().detached).score("a query", ["a text"], lambda: None)
