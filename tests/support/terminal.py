"""A command on a real pseudo-terminal."""

import os
import pty
import select
import subprocess
import termios

from support.project import PLANLOG


class Terminal:
    def __init__(self, project, *arguments, rows=0, **environment):
        self._screen, program = pty.openpty()
        termios.tcsetwinsize(program, (rows, 120))
        self.shown = ""
        self._process = subprocess.Popen(
            # Tests that run in the background have inherited a SIGINT that is ignored.
            ["env", "--default-signal=INT", "setsid", "--ctty", "--wait", *PLANLOG, *arguments],
            cwd=project.root,
            env={**os.environ, "TERM": "xterm", **environment},
            stdin=program,
            stdout=program,
            stderr=program,
        )
        os.close(program)

    def expect(self, text):
        while text not in self.shown:
            assert self._read(), f"{text!r} never came:\n{self.shown}"
        return self

    def type(self, keys):
        os.write(self._screen, keys.encode())
        return self

    def finish(self):
        while self._read():
            pass
        os.close(self._screen)
        return self._process.wait(60)

    def _read(self):
        assert select.select([self._screen], [], [], 60)[0], f"it hangs after:\n{self.shown}"
        try:
            data = os.read(self._screen, 1 << 16)
        except OSError:
            return False
        self.shown += data.decode(errors="replace")
        return bool(data)
