"""Checks what a loss of power would leave at every sync, in the life of several data folders."""

import argparse

from bench.harness import report
from tests.support.power_loss import run

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--folders", type=int, default=4)
    parser.add_argument("--calls", type=int, default=24, help="by each of four writers")
    given = parser.parse_args()
    runs = [run(seed, 4, given.calls) for seed in range(given.folders)]
    problems = [problem for each in runs for problem in each["problems"]]
    counts = ("losses of power", "acknowledged writes")
    figures = {name: sum(each[name] for each in runs) for name in counts} | {
        "problems": len(problems),
        "first problems": problems[:10],
        "problems with LMDB's sync turned off": len(run(0, 4, 4, lmdb_syncs=False)["problems"]),
    }
    report("power_loss", figures)
    raise SystemExit(bool(problems))
