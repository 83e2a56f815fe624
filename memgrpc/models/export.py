"""Builds an ONNX graph from the safetensors of a BERT-family model, with no torch."""

import hashlib
import logging
import os
import re
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from memgrpc.models.files import ModelError, ModelFiles, cache_file

log = logging.getLogger(__name__)

_VERSION = 1  # of this exporter; part of a cached graph's name
_FAMILIES = ("bert", "distilbert", "roberta", "xlm-roberta")
# DistilBERT's names for BERT's weights and settings.
_RENAMED = {
    "transformer.": "encoder.",
    "q_lin": "self.query",
    "k_lin": "self.key",
    "v_lin": "self.value",
    "out_lin": "output.dense",
    "sa_layer_norm": "attention.output.LayerNorm",
    "ffn.lin1": "intermediate.dense",
    "ffn.lin2": "output.dense",
    "output_layer_norm": "output.LayerNorm",
    "LayerNorm.gamma": "LayerNorm.weight",
    "LayerNorm.beta": "LayerNorm.bias",
}


def exported(files: ModelFiles, classifier: bool = False, int8: bool = False) -> Path:
    """The graph's file, made on first use. It takes one sequence with no padding.

    It gives a vector for each token or, for a classifier, the logits.
    """
    config = files.config("config.json")
    if config.get("model_type") not in _FAMILIES:
        raise ModelError(
            f"{files.name} has no ONNX file, and only these kinds can be exported: "
            f"{', '.join(_FAMILIES)}; its config.json says {config.get('model_type')}"
        )
    try:
        import onnx
        from safetensors.numpy import load_file
    except ImportError:
        raise ModelError(
            f"{files.name} must be exported to ONNX: install memgrpc[models]"
        ) from None
    weights = files.require("model.safetensors")
    with weights.open("rb") as file:
        digest = hashlib.file_digest(file, "sha256")
    digest.update(repr((config, classifier, int8, _VERSION)).encode())
    try:
        path = cache_file(f"{digest.hexdigest()[:32]}.onnx")
        if not path.exists():
            log.info("exporting %s to ONNX", files.name)
            graph = _Graph(config, load_file(weights), int8).build(classifier)
            draft = path.with_suffix(f".{os.getpid()}")
            onnx.save(graph, draft, format="protobuf")
            draft.replace(path)
    except OSError as error:
        problem = f"cannot export {files.name}: {error}; XDG_CACHE_HOME says where exports go"
        raise ModelError(problem) from error
    except Exception as error:
        raise ModelError(f"cannot export {files.name}: {error!r}") from error
    return path


class _Graph:
    """Values are named by strings, and have the shape (tokens, width) unless a comment says."""

    def __init__(
        self, config: dict[str, Any], weights: dict[str, NDArray[Any]], int8: bool
    ) -> None:
        self._config, self._int8 = config, int8
        self._weights = {}
        for name, value in weights.items():
            for theirs, ours in _RENAMED.items():
                name = name.replace(theirs, ours)
            self._weights[re.sub(r"^(bert|distilbert|roberta)\.", "", name)] = value
        self._nodes: list[Any] = []
        self._constants: list[Any] = []

    def build(self, classifier: bool) -> Any:
        from onnx import TensorProto, helper

        config = self._config
        if config.get("position_embedding_type", "absolute") != "absolute":
            raise ValueError("only absolute positions are supported")
        state = self._embeddings()
        for layer in range(config.get("num_hidden_layers") or config["n_layers"]):
            state = self._layer(state, f"encoder.layer.{layer}")
        if classifier:
            first = self._op("Gather", state, np.array([0]))
            roberta = "classifier.out_proj.weight" in self._weights
            pooled = self._op(
                "Tanh", self._dense(first, "classifier.dense" if roberta else "pooler.dense")
            )
            result = self._dense(pooled, "classifier.out_proj" if roberta else "classifier")
        else:
            result = self._op("Unsqueeze", state, np.array([0]))
        inputs = [
            helper.make_tensor_value_info(name, TensorProto.INT64, [1, "tokens"])
            for name in ("input_ids", "token_type_ids")
        ]
        outputs = [helper.make_tensor_value_info(result, TensorProto.FLOAT, None)]
        graph = helper.make_graph(self._nodes, "encoder", inputs, outputs, self._constants)
        return helper.make_model(graph, opset_imports=[helper.make_opsetid("", 20)], ir_version=9)

    def _embeddings(self) -> str:
        ids = self._op("Squeeze", "input_ids", np.array([0]))
        table = self._weight("embeddings.position_embeddings.weight")
        if "roberta" in self._config["model_type"]:  # its positions start after the padding id
            table = table[self._config.get("pad_token_id", 1) + 1 :]
        words = self._op("Gather", self._weight("embeddings.word_embeddings.weight"), ids)
        state = self._op(
            "Add", words, self._op("Slice", table, np.array([0]), self._op("Shape", ids))
        )
        if "embeddings.token_type_embeddings.weight" in self._weights:
            types = self._weight("embeddings.token_type_embeddings.weight")
            segments = self._op("Squeeze", "token_type_ids", np.array([0]))
            segments = self._op("Min", segments, np.array(len(types) - 1))
            state = self._op("Add", state, self._op("Gather", types, segments))
        return self._norm(state, "embeddings.LayerNorm")

    def _layer(self, state: str, name: str) -> str:
        config = self._config
        heads = config.get("num_attention_heads") or config["n_heads"]
        width = config.get("hidden_size") or config["dim"]

        def by_head(part: str, order: list[int]) -> str:
            projected = self._dense(state, f"{name}.attention.self.{part}")
            split = self._op("Reshape", projected, np.array([-1, heads, width // heads]))
            return self._op("Transpose", split, perm=order)

        # (heads, tokens, tokens)
        affinity = self._op("MatMul", by_head("query", [1, 0, 2]), by_head("key", [1, 2, 0]))
        affinity = self._op("Mul", affinity, np.array((width // heads) ** -0.5, np.float32))
        mixed = self._op("MatMul", self._op("Softmax", affinity), by_head("value", [1, 0, 2]))
        mixed = self._op(
            "Reshape", self._op("Transpose", mixed, perm=[1, 0, 2]), np.array([-1, width])
        )
        attended = self._op("Add", self._dense(mixed, f"{name}.attention.output.dense"), state)
        state = self._norm(attended, f"{name}.attention.output.LayerNorm")

        activation = config.get("hidden_act") or config.get("activation", "gelu")
        approximate = {"gelu": "none", "gelu_new": "tanh", "gelu_pytorch_tanh": "tanh"}[activation]
        inner = self._dense(state, f"{name}.intermediate.dense")
        outer = self._dense(
            self._op("Gelu", inner, approximate=approximate), f"{name}.output.dense"
        )
        return self._norm(self._op("Add", outer, state), f"{name}.output.LayerNorm")

    def _dense(self, state: str, name: str) -> str:
        matrix = self._weight(f"{name}.weight").T
        if self._int8 and name.startswith("encoder"):
            # Seven bits, so that the products cannot saturate on a CPU without VNNI.
            scales = np.maximum(np.abs(matrix).max(axis=0), 1e-12) / 63
            values, scale, zero = self._ops("DynamicQuantizeLinear", 3, state)
            sums = self._op("MatMulInteger", values, np.rint(matrix / scales).astype(np.int8), zero)
            product = self._op("Mul", self._op("Cast", sums, to=1), self._op("Mul", scale, scales))
        else:
            product = self._op("MatMul", state, matrix)
        return self._op("Add", product, self._weight(f"{name}.bias"))

    def _norm(self, state: str, name: str) -> str:
        gain, bias = self._weight(f"{name}.weight"), self._weight(f"{name}.bias")
        epsilon = self._config.get("layer_norm_eps", 1e-12)
        return self._op("LayerNormalization", state, gain, bias, epsilon=epsilon)

    def _weight(self, name: str) -> NDArray[np.float32]:
        return self._weights[name].astype(np.float32, copy=False)

    def _op(self, operator: str, *inputs: str | NDArray[Any], **attributes: Any) -> str:
        return self._ops(operator, 1, *inputs, **attributes)[0]

    def _ops(
        self, operator: str, count: int, *inputs: str | NDArray[Any], **attributes: Any
    ) -> list[str]:
        from onnx import helper, numpy_helper

        names = []
        for given in inputs:
            if not isinstance(given, str):
                self._constants.append(numpy_helper.from_array(given, f"c{len(self._constants)}"))
            names.append(given if isinstance(given, str) else self._constants[-1].name)
        outputs = [f"v{len(self._nodes)}_{at}" for at in range(count)]
        self._nodes.append(helper.make_node(operator, names, outputs, **attributes))
        return outputs
