"""The `planlog` command."""

import atexit
import os
import sys
from contextlib import suppress


def main() -> None:
    code: list[int] = []
    if sys.argv[1:2] in (["plan"], ["check"]) and not any(word.startswith("--tools") for word in sys.argv):
        atexit.register(_leave, code)
    try:
        code.append(_start())
    except KeyboardInterrupt:
        code.append(130)
    sys.exit(code[0])


def _leave(code: list[int]) -> None:
    """The last of the exit handlers. Taking each module apart would cost an eighth of a command that wrote nothing."""
    if code:
        with suppress(OSError):
            sys.stdout.flush()
            sys.stderr.flush()
        os._exit(code[0])


def _start() -> int:
    import signal

    # Until the command line is loaded, Ctrl-C is only noted: raised inside an import, it can be lost or garbled.
    usual, pressed = signal.getsignal(signal.SIGINT), []
    signal.signal(signal.SIGINT, lambda number, _frame: pressed.append(number))

    def answer_ctrl_c() -> None:
        signal.signal(signal.SIGINT, usual)
        if pressed:
            signal.raise_signal(signal.SIGINT)

    if sys.getfilesystemencoding() == "ascii":
        # Such a Python cannot name a file beyond ASCII, and only a new start changes that.
        answer_ctrl_c()
        os.execv(sys.executable, [sys.executable, "-X", "utf8", *sys.orig_argv[1:]])
    _open_closed_streams()
    arguments = sys.argv[1:]
    if arguments[:1] in (["plan"], ["check"], ["run"], ["release"], ["resume"]):
        from planlog._api import warm_up

        warm_up()
    from planlog._frontends.cli.app import run

    try:
        return run(arguments, answer_ctrl_c)
    finally:
        # Python may yet wait for a thread, and would answer Ctrl-C there with a traceback.
        signal.signal(signal.SIGINT, signal.SIG_DFL)


def _open_closed_streams() -> None:
    """A closed stream's number would go to the next file that is opened, such as the ledger."""
    for name, mode in (("stdin", "r"), ("stdout", "w"), ("stderr", "w")):
        if getattr(sys, name) is None:
            setattr(sys, name, open(os.devnull, mode))  # noqa: SIM115
