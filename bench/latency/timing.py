"""Times several things in turns, so that a slow moment of the machine falls on all alike."""

import time
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np


def in_turns(
    subjects: dict[str, Callable[[Any], object]],
    inputs: Sequence[Any],
    warm_up: int = 50,
    turn: int = 25,
) -> dict[str, dict[str, float]]:
    """Percentiles in ms. Each subject gets each input once; the first few are not counted."""
    samples: dict[str, list[float]] = {name: [] for name in subjects}
    for start in range(0, len(inputs), turn):
        for name, subject in subjects.items():
            for item in inputs[start : start + turn]:
                began = time.perf_counter()
                subject(item)
                samples[name].append(1000 * (time.perf_counter() - began))
    return {name: percentiles(times[warm_up:]) for name, times in samples.items()}


def percentiles(milliseconds: Sequence[float]) -> dict[str, float]:
    return {f"p{p}": float(np.percentile(milliseconds, p)) for p in (50, 95, 99) if milliseconds}
