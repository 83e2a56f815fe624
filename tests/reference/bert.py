"""A BERT in plain floats, for models that are made up and so have no ONNX file."""

import math

import numpy as np

from memgrpc.models.bert_graph import Bert


def made_up(seed, width=128, heads=4, inner=256, layers=2, largest=64):
    random = np.random.default_rng(seed)

    def floats(mean, spread, *shape):
        return random.normal(mean, spread, shape).astype(np.float32)

    def norm():
        return [floats(1, 0.2, width), floats(0, 0.2, width)]

    def dense(inputs, outputs):
        weights = random.integers(-largest, min(largest, 127) + 1, (inputs, outputs), np.int8)
        return [weights, floats(2, 0.3, outputs) / largest / inputs**0.5, floats(0, 0.3, outputs)]

    tensors = [random.integers(0, 256, (50, width), np.uint8), floats(0, 0.5, 512, width), *norm()]
    for _ in range(layers):
        tensors += [tensor for _ in range(4) for tensor in dense(width, width)]
        tensors += [*norm(), *dense(width, inner), *dense(inner, width), *norm()]
    return Bert(tensors, heads, inner, layers, epsilon=1e-12, token_scale=0.01, token_zero=120)


def encode(bert, ids, first_token=False):
    tensors = (tensor.astype(float) for tensor in bert.tensors)

    def norm(rows):
        centred = rows - rows.mean(axis=1, keepdims=True)
        deviation = np.sqrt(centred.var(axis=1, keepdims=True) + bert.epsilon)
        return centred / deviation * next(tensors) + next(tensors)

    def dense(rows):
        return rows @ next(tensors) * next(tensors) + next(tensors)

    def heads(rows):
        return dense(rows).reshape(len(ids), bert.heads, -1).swapaxes(0, 1)

    tokens = (next(tensors)[ids] - bert.token_zero) * bert.token_scale
    state = norm(tokens + next(tensors)[: len(ids)])
    for _ in range(bert.layers):
        queries, keys, values = heads(state), heads(state), heads(state)
        weights = np.exp(queries @ keys.swapaxes(1, 2) / math.sqrt(keys.shape[2]))
        context = weights / weights.sum(axis=2, keepdims=True) @ values
        state = norm(state + dense(context.swapaxes(0, 1).reshape(state.shape)))
        inner = dense(state)
        state = norm(state + dense(inner * (1 + np.vectorize(math.erf)(inner / math.sqrt(2))) / 2))
    vector = state[0] if first_token else state.sum(axis=0)
    return vector / np.linalg.norm(vector)
