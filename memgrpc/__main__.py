"""The `memgrpc` command, of the full package and of memgrpc-client alike."""

import sys

from memgrpc.errors import FailedPrecondition
from memgrpc.full_package import require_full_package


def main() -> None:
    try:
        require_full_package("the memgrpc command")
    except FailedPrecondition as error:
        sys.exit(f"memgrpc: {error}")
    from memgrpc import cli

    cli.main()


if __name__ == "__main__":
    main()
