"""The command that measures a deployment."""

import itertools
import random
import signal
import statistics
import time
import uuid
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from typing import Any

import click
from tqdm import tqdm

from memgrpc.cli import output
from memgrpc.cli.session import Session, admin_command
from memgrpc.errors import PermissionDenied

_PEOPLE = "Ana;the manager;her brother;our neighbour;the new client;Priya;the dentist;Tomas"
_ACTS = "moved;cancelled;paid for;asked about;recommended;forgot;repaired;booked;sold;reviewed"
_THINGS = (
    "the piano lesson;a train ticket;the tax form;the garden fence;a backup;the wedding cake;"
    "her old bicycle;the quarterly budget;a hiking trip;the kitchen tap;a chess club;the flu jab"
)
_WHENS = "before lunch;in Porto;after the storm;by phone;at the office;during the holidays;online"


@admin_command
@click.option("--records", type=click.IntRange(1), default=2000, show_default=True, help="To load.")
@click.option(
    "--queries", type=click.IntRange(20), default=300, show_default=True, help="Of each kind."
)
@click.option(
    "--callers", type=click.IntRange(1, 256), default=8, show_default=True, help="At once."
)
@click.option("--namespace", help="Where to put its scope.  [default: default]")
def bench(
    session: Session, records: int, queries: int, callers: int, namespace: str | None
) -> None:
    """Measure a server with made-up sentences, in a scope of its own that it then removes.

    It loads the server fully for a while. A token must be of a whole namespace; one that is not an
    admin's leaves the scope behind, empty.

    \b
    Example:
      memgrpc bench --address 127.0.0.1:50051 --records 10000
    """
    client, user = session.client, f"memgrpc-bench-{uuid.uuid4()}"
    scope, rng = client.scope(user, "bench", namespace), random.Random()

    def sentences(
        count: int, parts: tuple[str, ...] = (_PEOPLE, _ACTS, _THINGS, _WHENS)
    ) -> list[str]:
        """The number makes each new, so that no cache answers."""
        return [
            " ".join(
                [*(rng.choice(part.split(";")) for part in parts), f"no. {rng.randrange(10**5)}"]
            )
            for _ in range(count)
        ]

    def questions() -> list[str]:
        return sentences(queries, ("Who", _ACTS, _THINGS))

    output.warn(scope.search("this waits for the model").warnings)
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # so that it cleans up then too
    try:
        began = time.perf_counter()
        with tqdm(total=records, desc="Loading", disable=None, leave=False) as bar:
            texts = iter(sentences(records))
            while batch := [{"content": text} for text in itertools.islice(texts, 250)]:
                bar.update(len(scope.remember_many(batch)))
        figures: dict[str, Any] = {"records": records, "loaded_per_second": records / _since(began)}
        figures["first_search_ms"] = _timed(scope.search, questions()[0])
        calls: dict[str, tuple[Callable[[str], Any], list[str]]] = {
            "search_ms": (scope.search, questions()),
            "keyword_search_ms": (lambda text: scope.search(text, mode="keyword"), questions()),
            "write_ms": (scope.remember, sentences(queries)),
        }
        for name, (call, inputs) in calls.items():
            ms = [_timed(call, text) for text in tqdm(inputs, name[:-3], disable=None, leave=False)]
            cuts = statistics.quantiles(ms, n=100, method="inclusive")
            figures[name] = {f"p{percent}": cuts[percent - 1] for percent in (50, 95, 99)}
        stages = [scope.search(text, time_stages=True).stages for text in questions()[:50]]
        figures["stage_ms"] = {n: statistics.median(own[n] for own in stages) for n in stages[0]}
        with ThreadPoolExecutor(callers) as pool:
            began = time.perf_counter()
            list(pool.map(scope.search, questions()))
            figures["searches_per_second"] = queries / _since(began)
    finally:
        try:
            client.erase_user(user, namespace=namespace)
        except PermissionDenied:
            with suppress(PermissionDenied):  # then it could store nothing either
                scope.forget_where(all=True)
    session.show(
        figures, lambda _: output.print_table({_label(n): _shown(v) for n, v in figures.items()})
    )


def _since(began: float) -> float:
    return time.perf_counter() - began


def _timed(call: Callable[[str], Any], text: str) -> float:
    began = time.perf_counter()
    call(text)
    return 1000 * _since(began)


def _label(name: str) -> str:
    return name.replace("_ms", ", ms").replace("_", " ")


def _shown(value: Any) -> Any:
    if isinstance(value, dict):
        return ", ".join(f"{name} {number:.2f}" for name, number in value.items())
    return round(value)
