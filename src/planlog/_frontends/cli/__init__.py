"""The `planlog` command."""

import sys


def main() -> None:
    from planlog._frontends.cli.app import run

    sys.exit(run(sys.argv[1:]))
