"""One attempt at a command, inside the sandbox or outside it."""

import os

from planlog._adapters.process import stand_ins
from planlog._adapters.process.bounds import Bounds
from planlog._adapters.process.bubblewrap import ISOLATION, working_bwrap
from planlog._adapters.process.command import Command
from planlog._adapters.process.credentials import without_secrets
from planlog._adapters.process.ending import Ending, outcome
from planlog._adapters.process.family import MARK
from planlog._adapters.process.mounts import TEMP_FOLDER, mount_arguments
from planlog._adapters.process.records import Record, Records
from planlog._adapters.process.supervision import Supervised
from planlog._core.effects import Outcome
from planlog._core.ports import Roots, Watch

_MOST_SET_UPS = 3


def launch(command: Command, attempt: str, roots: Roots, watch: Watch) -> Outcome:
    records = Records(roots.home, roots.root)
    with records.keep(attempt) as record:
        if not command.confined:
            return outcome(command, _unconfined(command, record, watch), roots.root, None)
        bwrap = working_bwrap(roots.root)
        bounds = Bounds.of(command, roots)
        record.stand_in(stand_ins.needed(bounds.protected))
        before = stand_ins.unmountable(bounds.protected)
        try:
            ending = _confined(command, record, watch, bwrap, bounds, records.empty_file)
        finally:
            put_back = stand_ins.restore(before)
        return outcome(command, ending._replace(put_back=tuple(put_back)), roots.root, bounds)


def _unconfined(command: Command, record: Record, watch: Watch) -> Ending:
    with Supervised(command, record, watch) as child:
        return child.run_unconfined({**without_secrets(os.environ), "PWD": command.cwd, **command.variables})


def _confined(command: Command, record: Record, watch: Watch, bwrap: str, bounds: Bounds, empty_file: str) -> Ending:
    inherited = without_secrets(os.environ)
    temp = dict.fromkeys(["TMPDIR", *inherited.keys() & {"TMP", "TEMP"}], TEMP_FOLDER)
    environment = {**inherited, **temp, **command.variables, MARK: record.mark}
    options = [*ISOLATION, *(["--share-net"] if command.network else []), "--chdir", command.cwd]
    options += [word for name, value in environment.items() if name for word in ("--setenv", name, value)]
    tried: list[list[str]] = []
    ending = Ending(None)
    # The set-up fails if a socket or a temporary file goes away under it. The command has then not started.
    while ending.sandbox_failed and len(tried) < _MOST_SET_UPS:
        mounts = mount_arguments(bounds, [*command.argv, *environment.values()], empty_file)
        if mounts in tried:
            break
        tried.append(mounts)
        with Supervised(command, record, watch) as child:
            ending = child.run_confined(bwrap, [*options, *mounts])
    return ending
