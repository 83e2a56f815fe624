"""Fits the models that decide whether a scope has anything to say to a query."""

import json
from collections import Counter
from pathlib import Path
from typing import Any
from unittest import mock

import numpy as np

import memgrpc
from bench.harness import arguments, report, workplace
from bench.quality.silence_sets import for_fitting
from memgrpc.search import relevance

WEIGHTS = Path(relevance.__file__).parent / "signals/relevance.json"
OF_THE_QUERY = ["bias", "size", "length", "speaker", "personal", "past", "time", "message"]
MODELS = {
    "both": [*OF_THE_QUERY, "closeness", "rare_words"],
    "words": [*OF_THE_QUERY, "coverage", "rare_words"],
    "meaning": [*OF_THE_QUERY, "closeness"],
}
COST_OF_SILENCE = 2.5  # when there was something to say, against that of speaking in vain
PENALTY = 5e-5


def collect(client: memgrpc.Client, data: Path) -> list[dict[str, Any]]:
    """The features of each turn. Small talk never reaches the model, and so has none."""
    samples = []
    with mock.patch.object(relevance, "_has_a_say", return_value=False) as judge:
        for turn in for_fitting(client, data):
            judge.reset_mock()
            turn.scope.context(turn.text, only_relevant=True)
            if judge.called:
                found = judge.call_args_list[0].args[0]
                samples.append({**found, "source": turn.source, "answerable": bool(turn.evidence)})
    return samples


def fitted(samples: list[dict[str, Any]], names: list[str]) -> tuple[np.ndarray, dict[str, float]]:
    """The weights, by Newton's method, and how often they are right. Each source counts alike."""
    samples = [sample for sample in samples if sample.keys() >= {*names}]
    features = np.array([[sample[name] for name in names] for sample in samples], float)
    groups = [(sample["source"], sample["answerable"]) for sample in samples]
    sizes, truth = Counter(groups), np.array([answerable for _, answerable in groups])
    shares = np.where(truth, COST_OF_SILENCE, 1) / [sizes[group] for group in groups]
    shares /= shares.sum()
    weights = np.zeros(len(names))
    for _ in range(20):
        chances = 1 / (1 + np.exp(-features @ weights))
        slope = features.T @ (shares * (chances - truth)) + PENALTY * weights
        bend = (features.T * shares * chances * (1 - chances)) @ features
        weights -= np.linalg.solve(bend + PENALTY * np.eye(len(names)), slope)
    is_right = (features @ weights > 0) == truth
    right = Counter(group for group, hit in zip(groups, is_right, strict=True) if hit)
    return weights, {
        f"{source}, {'spoke' if answerable else 'silent'}": right[source, answerable] / size
        for (source, answerable), size in sorted(sizes.items())
    }


def main() -> None:
    parser = arguments(__doc__)
    parser.add_argument("--write", action="store_true", help="replace the package's weights")
    options = parser.parse_args()
    with workplace(options.keep) as folder:
        saved = folder / "silence-features.json"  # delete it when a feature changes
        if not saved.exists():
            with memgrpc.open(folder / "sets") as client:
                client.timeout = None
                saved.write_text(json.dumps(collect(client, options.data)))
        samples = json.loads(saved.read_text())
    models, figures = {}, {}
    for model, names in MODELS.items():
        weights, figures[model] = fitted(samples, names)
        models[model] = dict(zip(names, weights.round(2).tolist(), strict=True))
    if options.write:
        WEIGHTS.write_text(json.dumps(models, indent=2) + "\n")
    report("fit_silence", {"weights": models, **figures})


if __name__ == "__main__":
    main()
