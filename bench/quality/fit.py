"""Fits the signals' weights on all the sets together, and reports on chats that were left out.

With --write, the weights that are fitted on all chats replace those that the package ships.
"""

import json
from collections import defaultdict
from dataclasses import dataclass, replace
from pathlib import Path
from statistics import mean
from types import SimpleNamespace
from typing import Any
from unittest.mock import patch

import numpy as np

import memgrpc
from bench.harness import arguments, report, workplace
from bench.quality.sets import SETS, Case
from memgrpc.search import indexes, ranking
from memgrpc.search.signals import model
from memgrpc.search.signals.model import SIGNALS

# The sets that are fitted on, and how much each counts.
SHARES = {
    **dict.fromkeys(["locomo", "realtalk", "beam", "realmem"], 1.0),
    **dict.fromkeys(["scifact-train", "mtrag", "locomo-facts"], 1.0),
    **dict.fromkeys(["locomo-switched", "mtrag-switched"], 0.5),
}
OF_ANY_RECORD = [name for name, signal in SIGNALS.items() if signal.subject == "any record"]
OF_HISTORY = [name for name, signal in SIGNALS.items() if signal.subject == "history"]
# Each weight, as the kinds of record that share it and its signal. Only one set has real follow-up
# questions, and it has no messages, so the history's weights are the same for all records.
COLUMNS = [
    *((("message",), name) for name in SIGNALS if name not in OF_HISTORY),
    *((("other",), name) for name in OF_ANY_RECORD),
    *((("message", "other"), name) for name in OF_HISTORY),
]
WHOLE_LIST = 5000  # more than any short list holds
FOLDS = 5
PENALTY = 1e-4  # on the squares of the weights


@dataclass
class Sample:
    """One search: the features of its short list, and which records hold each piece of evidence."""

    source: str
    case: Case
    features: np.ndarray
    gains: list[set[str]]
    pieces: np.ndarray
    fold: int = 0

    def score(self, weights: np.ndarray) -> float:
        order = np.argsort(-(self.features @ weights), kind="stable")
        return self.case.score([self.gains[at] for at in order[:100]])


def samples_of(client: memgrpc.Client, data: Path, source: str, **options: Any) -> list[Sample]:
    seen, samples = [], []

    def noting(rankers: Any, selection: Any, plan: Any) -> Any:
        """With every weight at one, a hit's signals are its features."""
        search, _ = ranking.described(rankers, selection, plan)
        short, _ = search.run(WHOLE_LIST, ranking.depth_of(plan))
        short.sort(key=lambda one: (one.time, one.sequence), reverse=True)  # the newer wins a tie
        kind = "message" if any(view.kind.is_turn for view in selection.views) else "other"
        lines = [[one.signals.get(n, 0) * (kind in kinds) for kinds, n in COLUMNS] for one in short]
        features = np.array(lines, np.float32).reshape(len(short), len(COLUMNS))
        seen.append((features, [selection.record(one) for one in short]))
        return []

    ones = dict.fromkeys(model.WEIGHTS, dict.fromkeys(SIGNALS, 1))
    with (
        patch.object(indexes, "rank", noting),
        patch.object(model, "WEIGHTS", ones),
        patch.object(model, "weights", model.weights.__wrapped__),
    ):
        for case in SETS[source](client, data):
            case.run(**options)
            features, records = (
                seen.pop() if seen else (np.zeros((0, len(COLUMNS)), np.float32), [])
            )
            gains = [case.gains(_as_hit(record)) for record in records]
            pieces = np.array([[piece in own for own in gains] for piece in case.evidence], bool)
            case.search = case.gains = None  # so that samples can be saved
            samples.append(Sample(source, case, features, gains, pieces[pieces.any(axis=1)]))
    chats = sorted({sample.case.chat for sample in samples})
    for sample in samples:
        sample.fold = chats.index(sample.case.chat) % FOLDS
    return samples


def _as_hit(record: Any) -> Any:
    metadata = json.loads(record.metadata_json or "{}")
    return SimpleNamespace(
        id=record.id, metadata=metadata, conversation_id=getattr(record, "conversation_id", "")
    )


class Problem:
    """A listwise loss: each piece of evidence should outweigh all the records that hold none."""

    def __init__(self, samples: list[Sample]) -> None:
        sizes = {name: sum(s.source == name for s in samples) for name in SHARES}
        samples = [sample for sample in samples if len(sample.pieces) and sample.source in SHARES]
        lengths = [len(sample.features) for sample in samples]
        self.features = np.concatenate([sample.features for sample in samples])
        self.starts = np.cumsum([0, *lengths[:-1]])
        self.search_of_row = np.repeat(np.arange(len(samples)), lengths)
        self.is_wrong = ~np.concatenate([sample.pieces.any(axis=0) for sample in samples])
        pieces = [(at, row) for at, sample in enumerate(samples) for row in sample.pieces]
        self.search_of_piece = np.array([at for at, _ in pieces])
        holders = [self.starts[at] + np.flatnonzero(row) for at, row in pieces]
        self.holders = np.concatenate(holders)
        self.piece_of_holder = np.repeat(np.arange(len(pieces)), list(map(len, holders)))
        self.folds = np.array([sample.fold for sample in samples])
        self.shares = np.array(
            [SHARES[s.source] / sizes[s.source] / len(s.case.evidence) for s in samples]
        )
        self.shares /= sum(SHARES.values())

    def slope(self, weights: np.ndarray, left_out: int | None) -> tuple[np.ndarray, np.ndarray]:
        """The gradient, and each row's share of its search's loss."""
        scores = self.features @ weights.astype(np.float32)
        odds = np.exp(
            scores - np.maximum.reduceat(scores, self.starts)[self.search_of_row], dtype=float
        )
        shares = (self.shares * (self.folds != left_out))[self.search_of_piece]
        right = np.bincount(self.piece_of_holder, odds[self.holders])
        both = right + np.add.reduceat(odds * self.is_wrong, self.starts)[self.search_of_piece]
        pulls = (
            odds
            * self.is_wrong
            * np.bincount(self.search_of_piece, shares / both)[self.search_of_row]
        )
        mass, own = pulls.copy(), odds[self.holders]
        np.add.at(mass, self.holders, own * (shares / both)[self.piece_of_holder])
        np.add.at(pulls, self.holders, own * (shares / both - shares / right)[self.piece_of_holder])
        return pulls.astype(np.float32) @ self.features + PENALTY * weights, mass.astype(np.float32)

    def curvature(self, mass: np.ndarray) -> np.ndarray:
        """The covariance of the features within searches, which stands in for the Hessian."""
        weighted = self.features * mass[:, None]
        sums = np.add.reduceat(weighted, self.starts)
        totals = np.add.reduceat(mass, self.starts).clip(1e-30)
        spread = weighted.T @ self.features - (sums / totals[:, None]).T @ sums
        return spread + PENALTY * np.eye(len(spread))

    def fitted(self) -> np.ndarray:
        """By Newton's method, on all chats. It leaves its curvature for `refitted`."""
        weights = np.zeros(self.features.shape[1])
        for step in range(16):
            gradient, mass = self.slope(weights, None)
            self.bend = self.curvature(mass)
            weights -= min(1, 0.1 * 1.5**step) * np.linalg.solve(self.bend, gradient)
        return weights

    def refitted(self, start: np.ndarray, left_out: int | None, kept: np.ndarray) -> np.ndarray:
        """The weights of the kept signals without one fold, from a start that is near them."""
        weights, bend = start * kept, self.bend[np.ix_(kept, kept)]
        weights[kept] += np.linalg.solve(bend, self.bend[np.ix_(kept, ~kept)] @ start[~kept])
        for _ in range(6):
            weights[kept] -= np.linalg.solve(bend, self.slope(weights, left_out)[0][kept])
        return weights


def adjusted(weights: np.ndarray) -> np.ndarray:
    """The two choices that are not left to the data. Every figure is measured with them."""
    names, weights = np.array([name for _, name in COLUMNS]), weights.copy()
    # Many dates in the sets' questions are a little off, which makes the fit timid, and recall is
    # the same at twice the weight. A date that a user names should beat a closer wording.
    weights[np.isin(names, ["time", "mentioned_dates"])] *= 2
    # The fused score adds next to nothing, but `rrf_k` must keep its effect and its direction.
    weights[names == "rrf"] = weights[names == "rrf"].clip(min=0.1)
    return weights


def by_set(samples: list[Sample], weights_of_fold: list[np.ndarray]) -> dict[str, float]:
    scores = defaultdict(list)
    for sample in samples:
        scores[sample.source].append(sample.score(weights_of_fold[sample.fold]))
    return {name: mean(own) for name, own in scores.items()}


def by_category(samples: list[Sample], weights_of_fold: list[np.ndarray]) -> dict[str, float]:
    named = [replace(s, source=f"{s.source} {s.case.category}") for s in samples if s.case.category]
    return dict(sorted(by_set(named, weights_of_fold).items()))


def measured(samples: list[Sample], worth: bool) -> tuple[dict[str, Any], np.ndarray]:
    problem = Problem(samples)
    weights = problem.fitted()

    def without(names: set[str]) -> list[np.ndarray]:
        kept = np.array([name not in names for _, name in COLUMNS])
        return [adjusted(problem.refitted(weights, fold, kept)) * kept for fold in range(FOLDS)]

    left_out, held = without(set()), defaultdict(list)
    for sample in samples:
        held[sample.source].append(len(sample.pieces) / len(sample.case.evidence))
    figures = {
        "all chats": by_set(samples, [adjusted(weights)] * FOLDS),
        "left out": by_set(samples, left_out),
        "left out, by category": by_category(samples, left_out),
        "on the short list": {name: mean(shares) for name, shares in held.items()},
    }
    if worth:
        figures |= {f"without {name}": by_set(samples, without({name})) for name in SIGNALS}
        figures["without history"] = by_set(samples, without(set(OF_HISTORY)))
    return figures, adjusted(weights)


def main() -> None:
    parser = arguments(__doc__)
    parser.add_argument("--write", action="store_true", help="replace the package's weights")
    parser.add_argument("--worth", action="store_true", help="fit again without each signal")
    options = parser.parse_args()
    with workplace(options.keep) as folder, memgrpc.open(folder / "sets") as client:
        client.timeout = None
        samples = [
            s for name in [*SHARES, "scifact"] for s in samples_of(client, options.data, name)
        ]
    figures, weights = measured(samples, options.worth)
    report("fit", figures)
    if options.write:
        write(weights)


def write(weights: np.ndarray) -> None:
    shipped = defaultdict(dict)
    for (kinds, name), weight in zip(COLUMNS, weights.tolist(), strict=True):
        for kind in kinds:
            shipped[kind][name] = round(weight, 3)
    Path(model.__file__).with_name("weights.json").write_text(json.dumps(shipped, indent=2) + "\n")


if __name__ == "__main__":
    main()
