"""Three nodes over PostgreSQL under mixed load, while nodes are killed and restarted."""

import argparse

from bench.harness import report, workplace
from tests.support.cluster import run
from tests.support.postgres import Postgres

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--kills", type=int, default=20)
    with workplace(None) as scratch, Postgres() as postgres:
        report("cluster", run(scratch, postgres.new_database(), parser.parse_args().kills))
