"""The `planlog` command."""

import sys


def main() -> None:
    arguments = sys.argv[1:]
    if arguments[:1] in (["plan"], ["check"], ["run"], ["release"], ["resume"]):
        from planlog._kb.bridge import warm

        # Prolog starts on its own thread while the rest is imported.
        warm("language", "verdict")
    from planlog._frontends.cli.app import run

    sys.exit(run(arguments))
