"""Groups unit vectors by spherical k-means, and names the groups."""

import math
import re
from collections import Counter, defaultdict
from collections.abc import Sequence

import numpy as np

from memgrpc.search.arrays import Floats, Ints
from memgrpc.text.analyzer import Analyzer

MOST_CLUSTERS = 12
_ROUNDS = 15
_CHOOSING_SAMPLE = 2000
_WORDLIKE = re.compile(r"[^\W\d_]")


def unit(vectors: Floats) -> Floats:
    scaled: Floats = vectors / np.maximum(np.linalg.norm(vectors, axis=1, keepdims=True), 1e-9)
    return scaled


def cluster(vectors: Floats, count: int = 0) -> tuple[Ints, Floats]:
    """Each vector's cluster, and its cosine with that centre. Seeded, so it repeats."""
    sample = vectors[:: -(-len(vectors) // _CHOOSING_SAMPLE)]
    most = max(1, min(MOST_CLUSTERS, len(sample) // 2))
    # Real chats have no sharp edges, and by silhouette alone would fall into two halves.
    least = min(most, max(2, math.isqrt(len(sample)) // 4))
    choices = [min(count, len(sample))] if count else range(least, most + 1)
    tries = [_k_means(sample, _seeds(sample, k, seed)) for k in choices for seed in range(3)]
    centres = _k_means(vectors, max(tries, key=lambda centres: _silhouette(sample, centres)))
    cosines = vectors @ centres.T
    return cosines.argmax(axis=1), cosines.max(axis=1)


def _seeds(vectors: Floats, count: int, seed: int) -> Floats:
    """k-means++, taking the best of a few draws each time."""
    random = np.random.default_rng(seed)
    chosen = [int(random.integers(len(vectors)))]
    distances = np.maximum(1 - vectors @ vectors[chosen[0]], 0).astype(np.float64)
    while len(chosen) < count and distances.max() > 1e-4:
        draws = random.choice(len(vectors), 5, p=distances**2 / (distances**2).sum())
        after = np.minimum(distances, np.maximum(1 - vectors[draws] @ vectors.T, 0))
        best = int((after**2).sum(axis=1).argmin())
        chosen.append(int(draws[best]))
        distances = after[best]
    return vectors[chosen]


def _sums(vectors: Floats, centres: Floats) -> tuple[Ints, Floats]:
    labels = (vectors @ centres.T).argmax(axis=1)
    return labels, np.eye(len(centres), dtype=np.float32)[labels].T @ vectors


def _k_means(vectors: Floats, centres: Floats) -> Floats:
    for _ in range(_ROUNDS):
        centres, before = unit(_sums(vectors, centres)[1]), centres
        if np.allclose(centres, before):
            break
    return centres


def _silhouette(vectors: Floats, centres: Floats) -> float:
    labels, sums = _sums(vectors, centres)
    sizes, rows = np.bincount(labels, minlength=len(centres)), np.arange(len(vectors))
    totals = sizes - vectors @ sums.T  # each vector's summed distance to each cluster
    own = totals[rows, labels] / np.maximum(sizes[labels] - 1, 1)
    means = np.where(sizes > 0, totals / np.maximum(sizes, 1), 2)
    means[rows, labels] = 2
    other = means.min(axis=1)
    scores = (other - own) / np.maximum(np.maximum(own, other), 1e-9)
    return float(np.where(sizes[labels] > 1, scores, 0).mean())


def key_terms(
    analyzer: Analyzer, groups: Sequence[Sequence[str]], ignored: set[str], count: int
) -> list[list[str]]:
    """For each group of texts, the words most overrepresented in it, as usually written."""
    spellings: dict[str, Counter[str]] = defaultdict(Counter)
    holders: list[Counter[str]] = []
    for texts in groups:
        holders.append(Counter())
        for text in texts:
            written = {
                term: chunk[start:end].lower()
                for chunk in text.split()
                for term, start, end, weak in analyzer.chunk_tokens[chunk]
                if not weak and len(term) > 1 and _WORDLIKE.match(term)
            }
            for term in written.keys() - ignored:
                holders[-1][term] += 1
                spellings[term][written[term]] += 1
    overall, total = sum(holders, Counter[str]()), sum(map(len, groups))

    def strongest(own: Counter[str], size: int) -> list[str]:
        def lift(term: str) -> float:
            share = own[term] / size
            return share * math.log(share * (total + 1) / overall[term])

        terms = sorted(own, key=lambda term: (-lift(term), term))[:count]
        return [spellings[term].most_common(1)[0][0] for term in terms if lift(term) > 0]

    return [strongest(own, len(texts)) for own, texts in zip(holders, groups, strict=True)]
