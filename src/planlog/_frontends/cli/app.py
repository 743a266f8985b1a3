"""Find the command, run it, and turn whatever goes wrong into one clear error and an exit code."""

import os
import sys
from collections.abc import Callable
from contextlib import suppress
from importlib import import_module
from keyword import iskeyword

import click

from planlog import __version__
from planlog._core.problems import PlanError, Problem
from planlog._core.reports import report_of_error
from planlog._frontends.cli.console import Console, show_failure

# A command's module is imported only when it is named.
_SECTIONS = {
    "Plans": {"plan": "planning", "check": "planning", "why": "planning", "fmt": "planning", "graph": "reviewing"},
    "Releases": {"release": "releasing", "review": "reviewing", "releases": "releasing", "revoke": "releasing"},
    "Runs": dict.fromkeys(("run", "resume", "status", "runs", "receipts", "decline", "resolve"), "running")
    | {"undo": "undoing"},
    "Drafts": dict.fromkeys(("draft", "land", "try"), "drafting"),
    "Rules": {"route": "planning", "evaluate": "planning", "spec": "ruling", "conform": "ruling"},
    "Research": dict.fromkeys(("explore", "prolog"), "research"),
    "Agents": dict.fromkeys(("mcp", "schema"), "serving"),
    "Fleet": {"worker": "fleet", "submit": "fleet", "trust": "upkeep", "ledger": "upkeep"},
    "Upkeep": dict.fromkeys(("doctor", "verify", "prune"), "upkeep"),
}
_MODULES = {name: module for section in _SECTIONS.values() for name, module in section.items()}


class _Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(_MODULES)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in _MODULES:
            from difflib import get_close_matches

            near = get_close_matches(cmd_name, _MODULES, n=1)
            raise click.UsageError(
                f"There is no command {cmd_name}." + (f" Did you mean {near[0]}?" if near else ""), ctx
            )
        module = import_module(f"planlog._frontends.cli.commands.{_MODULES[cmd_name]}")
        command: click.Command = getattr(module, cmd_name + "_" * iskeyword(cmd_name))
        return command

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        for title, names in _SECTIONS.items():
            commands = {name: self.get_command(ctx, name) for name in names}
            with formatter.section(title):
                formatter.write_dl([(f"{name:9}", c.get_short_help_str(80)) for name, c in commands.items() if c])


@click.group(cls=_Commands, context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110})
@click.version_option(__version__, message="planlog %(version)s")
def planlog() -> None:
    """A good plan is not permission. planlog performs a plan only when every effect in it has an exact release.

    \b
      planlog plan fix.plan       see what it would do; nothing is touched
      planlog release fix.plan    review it once, and release its effects
      planlog run fix.plan        perform it
      planlog receipts            see what was done

    Exit codes: 0 passed, 1 failed, 2 invalid, 3 held, 4 denied, 5 indeterminate, interrupted or busy, 6 unavailable.
    """


def run(arguments: list[str], on_start: Callable[[], object] = tuple) -> int:
    """`on_start` is called as soon as Ctrl-C can be answered in words."""
    console = Console(as_json="--json" in arguments)
    try:
        code = _guarded(arguments or ["--help"], console, on_start)
        sys.stdout.flush()
    except OSError as error:
        # Python's own flush at exit would complain again.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        if isinstance(error, BrokenPipeError):
            return 141
        with suppress(OSError):
            console.err.line(f"error[setup]: The output could not be written: {error.strerror}.")
        return 6
    return code


def _guarded(arguments: list[str], console: Console, on_start: Callable[[], object]) -> int:
    try:
        on_start()
        with planlog.make_context("planlog", arguments) as context:
            return planlog.invoke(context) or 0
    except click.exceptions.Exit as done:
        return done.exit_code
    except PlanError as error:
        return show_failure(console, report_of_error(error))
    except click.ClickException as error:
        path = error.ctx.command_path if isinstance(error, click.UsageError) and error.ctx else "planlog"
        problem = Problem("invalid_args", error.format_message(), f"See `{path} --help`.")
    except (KeyboardInterrupt, click.Abort):
        problem = Problem("interrupted", "Interrupted.", "If a run was going on, see `planlog status`.")
    except MemoryError:
        problem = Problem("limit_exceeded", "There is not enough memory for this.", "Split the plan into smaller ones.")
    except BrokenPipeError:
        raise
    except Exception as error:
        if os.environ.get("PLANLOG_DEBUG"):
            raise
        hint = "Nothing further was performed. Set PLANLOG_DEBUG=1 to see where, and please report it."
        problem = Problem("setup", f"planlog could not go on: {type(error).__name__}: {error}", hint)
    return show_failure(console, report_of_error(PlanError([problem])))
