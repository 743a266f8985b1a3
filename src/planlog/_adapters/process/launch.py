"""One attempt at a command, inside the sandbox or outside it."""

import os

from planlog._adapters.process.command import Command
from planlog._adapters.process.ending import outcome
from planlog._adapters.process.family import MARK
from planlog._adapters.process.records import Records
from planlog._adapters.process.supervision import Supervised
from planlog._adapters.sandbox import stand_ins, working_sandbox
from planlog._adapters.sandbox.bounds import bounds_of
from planlog._adapters.sandbox.credentials import without_secrets
from planlog._adapters.sandbox.port import TEMP_FOLDER, Launch
from planlog._core.effects import Outcome
from planlog._core.ports import Roots, Watch


def launch(command: Command, attempt: str, roots: Roots, watch: Watch) -> Outcome:
    inherited = without_secrets(os.environ)
    with Records(roots.home, roots.root).keep(attempt) as record:
        if not command.confined:
            plain = Launch(command.argv, command.cwd, {**inherited, "PWD": command.cwd, **command.variables})
            return outcome(command, Supervised(command, record, watch).run(plain), roots.root, None)
        temp = dict.fromkeys(["TMPDIR", *inherited.keys() & {"TMP", "TEMP"}], TEMP_FOLDER)
        plain = Launch(command.argv, command.cwd, {**inherited, **temp, **command.variables, MARK: record.mark})
        sandbox, bounds = working_sandbox(roots.root), bounds_of(roots, command.cwd, command.writes, command.network)
        record.stand_in(stand_ins.needed(bounds.protected))
        before = stand_ins.unmountable(bounds.protected)
        try:
            for confined in sandbox.launches(plain, bounds):
                with confined:
                    ending = Supervised(command, record, watch).run(confined)
                if not ending.sandbox_failed:
                    break
        finally:
            put_back = stand_ins.restore(before)
        return outcome(command, ending._replace(put_back=tuple(put_back)), roots.root, bounds)
