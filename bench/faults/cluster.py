"""Kills one node, and then one of three over PostgreSQL, again and again under mixed load."""

import argparse

from bench.harness import report, workplace
from tests.support.cluster import run
from tests.support.postgres import Postgres

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--kills", type=int, default=20)
    kills = parser.parse_args().kills
    with workplace(None) as scratch:
        report("one_node", run(scratch, "", kills, count=1))
    with workplace(None) as scratch, Postgres() as postgres:
        report("cluster", run(scratch, postgres.new_database(), kills))
