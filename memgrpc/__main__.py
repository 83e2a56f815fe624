"""The `memgrpc` command, of the full package and of memgrpc-client alike."""

import os
import sys

from memgrpc.errors import FailedPrecondition
from memgrpc.full_package import require_full_package


def main() -> None:
    try:
        require_full_package("the memgrpc command")
    except FailedPrecondition as error:
        sys.exit(f"memgrpc: {error}")
    if sys.argv[1:2] == ["hook"]:  # an agent waits for it, so it goes without click
        from memgrpc.integrations.coding_agents import hook

        if options := hook.plain_options(sys.argv[2:]):
            hook.run(options)
            os._exit(0)
    from memgrpc import cli

    cli.main()


if __name__ == "__main__":
    main()
