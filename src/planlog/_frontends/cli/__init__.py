"""The `planlog` command."""

import sys


def main() -> None:
    if sys.argv[1:2] in (["plan"], ["check"], ["run"], ["release"], ["resume"]):
        from planlog._kb.bridge import warm

        # Prolog starts on its own thread while the rest is imported.
        warm("language", "verdict")
    from planlog._frontends.cli.app import run

    sys.exit(run(sys.argv[1:]))
