"""Temporal's development server on loopback, and planlog workers that use it."""

import asyncio
import atexit
import functools
import json
import os
import shutil
import subprocess
import tempfile
import time
from pathlib import Path

import pytest
from support.loopback import free_port
from support.project import PLANLOG
from temporalio.client import Client

from planlog._frontends.cli.app import run

_CONDA = Path(__file__).parents[2] / ".tools/conda/bin"
# By default the server looks at its timers only once a second.
_QUICK_TIMERS = 'history.timerProcessorMaxTimeShift="20ms"'


@functools.cache
def shared_address():
    program = shutil.which("temporal", path=os.pathsep.join([str(_CONDA), os.environ.get("PATH", "")]))
    if program is None:
        pytest.skip("The temporal program is not installed. scripts/setup takes it from Homebrew or conda-forge.")
    port = free_port()
    folder = tempfile.TemporaryDirectory(prefix="planlog-temporal-")
    log = Path(folder.name, "log")
    options = ["--ip", "127.0.0.1", "--port", str(port), "--headless", "--dynamic-config-value", _QUICK_TIMERS]
    with log.open("w") as file:
        streams = {"stdin": subprocess.DEVNULL, "stdout": file, "stderr": file}
        server = subprocess.Popen([program, "server", "start-dev", *options], env={"HOME": folder.name}, **streams)
    atexit.register(lambda: (server.kill(), server.wait(), folder.cleanup()))
    deadline = time.monotonic() + 120
    while f":{port}" not in log.read_text():
        assert server.poll() is None and time.monotonic() < deadline, log.read_text()
        time.sleep(0.03)
    return f"127.0.0.1:{port}"


class Fleet:
    def __init__(self, project, capsys):
        self.address, self.workers = shared_address(), []
        self._project, self._capsys = project, capsys

    def start_worker(self, *arguments, **variables):
        """For the project's workspace, and any others among the arguments."""
        pace = ["--poll", "0.1s", "--lost-after", "2s", "--address", self.address]
        command = [*PLANLOG, "worker", str(self._project.root), *pace, *arguments]
        log = self._project.base / f"worker{len(self.workers)}.log"
        with log.open("w") as file:
            streams = {"stdin": subprocess.DEVNULL, "stdout": file, "stderr": file}
            worker = subprocess.Popen(command, cwd=self._project.base, env=os.environ | variables, **streams)
        worker.log = log
        self.workers.append(worker)
        return worker

    def submit(self, plan, *arguments):
        """The exit code and the JSON of `planlog submit`."""
        where = [] if {"--to", "--workspace"} & {*arguments} else ["--workspace", str(self._project.root)]
        self._capsys.readouterr()
        code = run(["submit", self._project.save(plan), "--address", self.address, "--json", *where, *arguments])
        return code, json.loads(self._capsys.readouterr().out)

    def ask(self, question):
        async def asked():
            return await asyncio.wait_for(question(await Client.connect(self.address)), 120)

        return asyncio.run(asked())

    def result(self, sent):
        return self.ask(lambda client: client.get_workflow_handle(sent["workflow"]).result())

    def history(self, sent):
        return self.ask(lambda client: client.get_workflow_handle(sent["workflow"]).fetch_history()).events

    def wait_for_retry(self, sent, status, after=0):
        """Until an attempt later than `after` has ended with that status. Gives its number."""

        async def watch(client):
            while True:
                described = (await client.get_workflow_handle(sent["workflow"]).describe()).raw_description
                assert not described.workflow_execution_info.HasField("close_time"), "the workflow has ended"
                assert any(worker.poll() is None for worker in self.workers), self.workers[-1].log.read_text()
                for pending in described.pending_activities:
                    if pending.last_failure.application_failure_info.type == status and pending.attempt > after:
                        return pending.attempt
                await asyncio.sleep(0.05)

        return self.ask(watch)

    def close(self):
        for worker in self.workers:
            worker.kill()
            worker.wait()
