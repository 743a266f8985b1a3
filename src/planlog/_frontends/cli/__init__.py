"""The `planlog` command."""

import os
import sys


def main() -> None:
    if sys.getfilesystemencoding() == "ascii":
        # Such a Python cannot name a file beyond ASCII, and only a new start changes that.
        os.execv(sys.executable, [sys.executable, "-X", "utf8", *sys.orig_argv[1:]])
    arguments = sys.argv[1:]
    if arguments[:1] in (["plan"], ["check"], ["run"], ["release"], ["resume"]):
        from planlog._api import warm_up

        warm_up()
    from planlog._frontends.cli.app import run

    sys.exit(run(arguments))
