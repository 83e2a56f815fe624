"""Ten times as long a run of one thing costs about ten times as much, wherever it is sent."""

import random
import re
import unicodedata
from collections import deque
from contextlib import suppress
from functools import partial

import pytest

from tests.support.long_runs import PARSERS, RUNS, grows_too_fast, package_patterns

# These never see a long run. The parsers' test holds their callers to that.
SEE_LITTLE = {
    "patterns.PATTERNS": "a clause of at most 600 characters",
    "dates._CLOCK": "at most 100 characters",
    "rules._CLUSTERS": "letters and marks of unspaced scripts, and so no run of flags",
    "rules._WORDS": "one piece, which begins with a letter",
}


def scan(pattern, text):
    deque(pattern.finditer(text), 0)


def is_slow(pattern, is_anchored=False):
    """Tries the usual runs and runs of the pattern's own words, alone and after an opening."""
    rng = random.Random(pattern.pattern)
    own = sorted(set(re.findall(r"[a-z]+ ?|[^\w\s]", re.sub(r"\\[a-zA-Z]", " ", pattern.pattern))))
    own = [word for word in own if word != "@"] or ["a"]
    cases = [("", run) for run in [*RUNS, *rng.sample(own, min(len(own), 10))]]
    cases += [(rng.choice(own), rng.choice(RUNS + own)) for _ in range(15)]
    cases += [(opening, run) for opening in own if opening in "\"'<[{" for run in RUNS]
    work = pattern.fullmatch if is_anchored else partial(scan, pattern)
    return next((c for c in cases if grows_too_fast(work, f"{c[0]}@\0", c[1], 3000)), None)


def test_every_pattern_of_the_package_is_linear():
    found = list(package_patterns())
    assert {name for name, _, _ in found} > {*SEE_LITTLE, "statements._EXPANSIONS"}
    slow = {
        (name, pattern.pattern[:60]): case
        for name, pattern, is_anchored in found
        if name not in SEE_LITTLE and (case := is_slow(pattern, is_anchored))
    }
    assert not slow


@pytest.mark.parametrize("name", PARSERS)
def test_every_parser_is_linear(name):
    parse, refusals, template = PARSERS[name]

    def work(text):
        with suppress(refusals):
            parse(text)

    assert not [run for run in RUNS if grows_too_fast(work, template, run, 4000)]


def test_quadratic_work_is_noticed():
    assert is_slow(re.compile(r"\s+,"))
    assert grows_too_fast(partial(unicodedata.normalize, "NFC"), "a@", "\u0301\u0316", 10_000)
