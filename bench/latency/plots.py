"""Draws the figures."""

from pathlib import Path
from typing import Any

from matplotlib.figure import Figure

_OURS, _THEIRS = "#2456c9", "#9ba4b2"
_NAMES = {
    "memgrpc": "memgrpc (hybrid)",
    "Chroma": "Chroma server (vectors)",
    "PgVector": "PostgreSQL, pgvector (hybrid)",
    "LanceDb": "LanceDB (hybrid)",
    "Mem0": "mem0 (vectors)",
}


def draw(figures: dict[str, Any], folder: Path) -> None:
    for part, name, plot in [
        ("peers", "text", _text_in),
        ("peers", "peers", _peers),
        ("floor", "stages", _stages),
        ("load", "load", _load),
    ]:
        if part in figures:
            figure = Figure((7.5, 2.8), layout="constrained")
            axes = figure.subplots()
            axes.spines[["top", "right"]].set_visible(False)
            plot(axes, figures[part])
            figure.savefig(folder / f"latency-{name}.png", dpi=110, metadata={"Software": None})


def _text_in(axes: Any, figures: dict[str, Any]) -> None:
    names = {
        "Chroma": "Chroma server, embedding on one thread",
        "Chroma, two threads": "Chroma server, embedding on two threads",
        "memgrpc": "memgrpc, a whole hybrid search",
    }
    ms = {name: own["p50"] for name, own in figures["10000"]["text in"].items()}
    _bars(axes, names, ms, "From a question's text to the top 10 of 10,000")


def _peers(axes: Any, figures: dict[str, Any]) -> None:
    ms = {name: own["p50"] for name, own in figures["10000"]["search"].items()}
    _bars(axes, _NAMES, ms, "Top 10 of 10,000 records, with the vector supplied")


def _bars(axes: Any, names: dict[str, str], ms: dict[str, float], title: str) -> None:
    order = sorted(ms, key=lambda name: -ms[name])
    colours = [_OURS if name == "memgrpc" else _THEIRS for name in order]
    bars = axes.barh([names[name] for name in order], [ms[name] for name in order], color=colours)
    axes.bar_label(bars, [f"{ms[name]:.1f} ms" for name in order], padding=4)
    axes.set(xlabel="Median, ms", title=title)
    axes.margins(x=0.14)


def _stages(axes: Any, figures: dict[str, Any]) -> None:
    sizes = {f"{int(size):,}": own for size, own in figures.items() if size.isdigit()}
    left = [0.0] * len(sizes)
    for stage in [*figures["1000"]["stages"], "gRPC and client"]:
        widths = [
            own["stages"].get(stage, max(0, own["search"]["p50"] - sum(own["stages"].values())))
            for own in sizes.values()
        ]
        axes.barh(list(sizes), widths, left=left, label=stage)
        left = [a + b for a, b in zip(left, widths, strict=True)]
    axes.plot(
        [own["floor"] for own in sizes.values()], list(sizes), "k|", markersize=22, label="floor"
    )
    axes.set(xlabel="Median, ms", ylabel="Records", title="A hybrid search by stage")
    axes.legend(loc="center left", bbox_to_anchor=(1, 0.5), frameon=False, markerscale=0.5)


def _load(axes: Any, figures: dict[str, Any]) -> None:
    rates = figures["at a fixed rate"]
    for name in ("p50", "p95", "p99"):
        axes.plot(list(map(int, rates)), [own[name] for own in rates.values()], "o-", label=name)
    axes.set(xlabel="Searches sent a second", ylabel="ms", ylim=0, title="Latency under load")
    axes.legend(frameon=False)
