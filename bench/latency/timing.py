"""Times several things in turns, so that a slow moment of the machine falls on all alike."""

import random
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any, TypeVar

import numpy as np

T = TypeVar("T")


def turns(
    names: Iterable[str], inputs: Sequence[T], turn: int
) -> Iterator[tuple[str, Sequence[T]]]:
    """Each name with each stretch of the inputs, in a new order for every stretch.

    On a virtual machine, calls are slower for a while after a core has been idle. In a fixed order,
    that would always fall on the same subject.
    """
    order, rng = list(names), random.Random(0)
    for start in range(0, len(inputs), turn):
        rng.shuffle(order)
        for name in order:
            yield name, inputs[start : start + turn]


def in_turns(
    subjects: dict[str, Callable[[Any], object]],
    inputs: Sequence[Any],
    warm_up: int = 50,
    turn: int = 25,
) -> dict[str, dict[str, float]]:
    """Percentiles in ms. Each subject gets each input once; the first few are not counted."""
    samples: dict[str, list[float]] = {name: [] for name in subjects}
    for name, items in turns(subjects, inputs, turn):
        subject = subjects[name]
        for item in items:
            began = time.perf_counter()
            subject(item)
            samples[name].append(1000 * (time.perf_counter() - began))
    return {name: percentiles(times[warm_up:]) for name, times in samples.items()}


def percentiles(milliseconds: Sequence[float]) -> dict[str, float]:
    return {f"p{p}": float(np.percentile(milliseconds, p)) for p in (50, 95, 99) if milliseconds}
