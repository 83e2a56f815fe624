"""Measures latency against the floor and against peers, and writes JSON and plots."""

import json
from pathlib import Path

from bench.harness import arguments, report, workplace
from bench.latency import against_floor, against_peers, encoder, plots, resources, under_load
from bench.latency.corpus import Corpus

PARTS = {
    "floor": against_floor.measure,
    "peers": against_peers.measure,
    "keywords": against_peers.measure_keywords,
    "encoder": encoder.measure,
    "scan": resources.scan,
    "size": resources.size,
    "load": under_load.measure,
}

parser = arguments(__doc__)
parser.add_argument("--million", action="store_true", help="also search 1,000,000 records")
parser.add_argument("--only", nargs="+", choices=PARTS, help="keep the last figures of the rest")
parser.add_argument("--plots", type=Path, default=Path(__file__).parents[1] / "out")
given = parser.parse_args()
given.plots.mkdir(parents=True, exist_ok=True)
saved = Path(__file__).parents[1] / "out/latency.json"
figures = json.loads(saved.read_text()) if given.only and saved.exists() else {}
with workplace(given.keep) as folder:
    corpus = Corpus(given.data, folder, given.million)
    for name in given.only or PARTS:
        figures[name] = PARTS[name](corpus)
        report("latency", figures, show=name)
plots.draw(figures, given.plots)
