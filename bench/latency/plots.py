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


def _peers(axes: Any, figures: dict[str, Any]) -> None:
    found = sorted(figures["10000"]["search"].items(), key=lambda item: -item[1]["p50"])
    colours = [_OURS if name == "memgrpc" else _THEIRS for name, _ in found]
    bars = axes.barh([_NAMES[n] for n, _ in found], [own["p50"] for _, own in found], color=colours)
    axes.bar_label(bars, [f"{own['p50']:.1f} ms" for _, own in found], padding=4)
    axes.set(xlabel="Median, ms", title="Top 10 of 10,000 records, with the vector supplied")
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
