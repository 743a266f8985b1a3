"""One attempt at a command, inside the sandbox or outside it."""

import os
from contextlib import ExitStack

from planlog._adapters.git.in_sandbox import Guard, environment
from planlog._adapters.paths import within
from planlog._adapters.process.command import Command
from planlog._adapters.process.ending import Ending, outcome
from planlog._adapters.process.family import MARK
from planlog._adapters.process.records import Record, Records
from planlog._adapters.process.supervision import Supervised
from planlog._adapters.sandbox import stand_ins, working_sandbox
from planlog._adapters.sandbox.bounds import bounds_of
from planlog._adapters.sandbox.builds import outdate_builds
from planlog._adapters.sandbox.credentials import without_secrets
from planlog._adapters.sandbox.lending import Lent
from planlog._adapters.sandbox.limits import Gauge, limits_of
from planlog._adapters.sandbox.port import TEMP_FOLDER, Bounds, Launch
from planlog._adapters.sandbox.scratch import Scratch
from planlog._core.effects import Admitted, Outcome
from planlog._core.ports import Roots, Watch
from planlog._core.problems import PlanError, refusal


def launch(command: Command, admitted: Admitted, roots: Roots, watch: Watch) -> Outcome:
    inherited = without_secrets(os.environ)
    with Records(roots.home, roots.root).keep(admitted.attempt) as record, ExitStack() as stack:
        if not command.confined:
            plain = Launch(command.argv, command.cwd, environment({**inherited, "PWD": command.cwd}, command.variables))
            return outcome(command, Supervised(command, record, watch).run(plain), roots.root, None)
        command = command._replace(cwd=roots.as_shown(command.cwd), writes=tuple(map(roots.as_shown, command.writes)))
        ours, proxy = dict.fromkeys(["TMPDIR", *inherited.keys() & {"TMP", "TEMP"}], TEMP_FOLDER), None
        if command.hosts:
            from planlog._adapters.sandbox.proxy import Proxy

            proxy = stack.enter_context(Proxy(command.hosts, os.environ))
            ours |= proxy.hosts.variables(inherited)
        plain = Launch(
            command.argv, command.cwd, environment(inherited | ours, command.variables) | {MARK: record.mark}
        )
        try:
            guard = Guard(roots, command.argv, command.variables)
            bounds = guard.fitted(_prepared(command, plain, admitted.run, roots, stack), command.cwd)
        except OSError as error:
            raise _unprepared(error, roots) from error
        ending = _confined(
            command, plain, bounds._replace(proxy=proxy.door.fileno() if proxy else None), roots, record, watch, guard
        )
        warnings = tuple(guard.warnings(ending.stderr + ending.stdout))
        ending = ending._replace(traffic=proxy.traffic() if proxy else None, warnings=warnings)
        return outcome(command, ending, roots.shown, bounds)


def _prepared(command: Command, plain: Launch, run: str, roots: Roots, stack: ExitStack) -> Bounds:
    stack.enter_context(Scratch(roots).in_use(run))
    lent = Lent(roots) if roots.draft else None
    bounds = bounds_of(roots, plain, command.writes, command.hosts or command.network, run, lent)
    if lent:
        lent.sweep()
        stack.callback(lent.sweep)
        outdate_builds(lent, roots.home)
        for path in bounds.protected:
            if within(path, roots.shown):
                lent.own(os.path.relpath(path, roots.shown))
    return bounds


def _confined(
    command: Command, plain: Launch, bounds: Bounds, roots: Roots, record: Record, watch: Watch, guard: Guard
) -> Ending:
    protected = {bounds.on_disk(path): stand_in for path, stand_in in bounds.protected.items()}
    record.stand_in(stand_ins.needed(protected))
    before = stand_ins.unmountable(protected)
    written = [*map(bounds.on_disk, bounds.writable), bounds.temp, *(cache.kept_in for cache in bounds.caches)]
    launches = working_sandbox(roots.shown).launches(plain, bounds, record.stand_in)
    ending = Ending(None, sandbox_failed=True)
    try:
        while ending.sandbox_failed:
            try:
                confined = next(launches, None)
            except OSError as error:
                raise _unprepared(error, roots) from error
            if confined is None:
                break
            with confined:
                gauge = Gauge(limits_of(roots), written, bounds.temp)
                ending = Supervised(command, record, watch, gauge).run(confined)
    finally:
        put_back = [*stand_ins.restore(before), *guard.put_back()]
    return ending._replace(put_back=tuple(map(roots.as_shown, put_back)))


def _unprepared(error: OSError, roots: Roots) -> PlanError:
    message = f"The command was not started, because {error.filename or roots.home} cannot be set up: {error.strerror}."
    return refusal("setup", message, "Make room there, or set PLANLOG_HOME to another folder.")
