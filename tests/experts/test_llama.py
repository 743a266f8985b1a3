"""A real endpoint: llama.cpp with a model of 135 million parameters. It proves the plumbing, not the quality."""

import http.client
import json
import os
import shutil
import subprocess
import sys
import time
from contextlib import closing, suppress
from pathlib import Path

import jsonschema
import pytest
from support.loopback import free_port
from support.project import kinds

import planlog
from planlog._experts.asking import action_format

pytestmark = pytest.mark.slow

TESTS = Path(__file__).parents[1]
TOOLS = TESTS.parent / ".tools"
NAME = "HuggingFaceTB/SmolLM2-135M-Instruct"
KEY = "a-key-for-this-test"


def server_program():
    program = TOOLS / "llama/bin/llama-server"
    if not program.exists():
        conda = next(filter(None, map(shutil.which, ("micromamba", "mamba", "conda"))), None)
        if conda is None:
            pytest.skip("llama.cpp comes from conda-forge, which takes micromamba, mamba or conda")
        channel = ["--override-channels", "--channel", "conda-forge"]
        subprocess.run(
            [conda, "create", "--yes", "--prefix", TOOLS / "llama", *channel, "llama.cpp=*=cpu*"], check=True
        )
    return program


def weights():
    file, python = TOOLS / "smollm2.gguf", TOOLS / "gguf/bin/python"
    if not file.exists():
        subprocess.run([sys.executable, "-m", "venv", TOOLS / "gguf"], check=True)
        subprocess.run([python, "-m", "pip", "install", "--quiet", "gguf", "huggingface_hub"], check=True)
        environment = {**os.environ, "HF_HOME": str(TOOLS / "hf")}
        subprocess.run([python, "-I", TESTS / "support/make_gguf.py", NAME, file], env=environment, check=True)
    return file


def is_ready(port):
    with suppress(OSError), closing(http.client.HTTPConnection("127.0.0.1", port, timeout=10)) as connection:
        connection.request("GET", "/health")
        return connection.getresponse().status == 200
    return False


@pytest.fixture(scope="module")
def url():
    command = [server_program(), "--model", weights(), "--api-key", KEY, "--ctx-size", "2048", "--threads", "1"]
    port = free_port()
    with subprocess.Popen([*command, "--parallel", "1", "--host", "127.0.0.1", "--port", str(port)]) as server:
        try:
            deadline = time.monotonic() + 180
            while not is_ready(port):
                assert server.poll() is None and time.monotonic() < deadline
                time.sleep(0.2)
            yield f"http://127.0.0.1:{port}/v1"
        finally:
            server.terminate()


def recording(url, key=KEY, max_tokens=200):
    model, exchanges = planlog.Model(NAME, url, key, options={"temperature": 0, "max_tokens": max_tokens}), []

    def expert(request):
        exchanges.append((request, model(request)))
        print(exchanges[-1][1])
        return exchanges[-1][1]

    return expert, exchanges


@pytest.mark.parametrize(
    "plan", ['edit(f, instruction("Set RETRIES to 3.")).', "create('hello.txt', instruction(\"Say hello.\"))."]
)
def test_answers_keep_to_the_schema_and_nothing_is_written_unseen(project, url, plan):
    project.write("f", "RETRIES = 1\n")
    before, (model, exchanges) = project.snapshot(), recording(url)
    project.operator().release(plan)
    report = project.workspace(model=model).run(plan)
    print(report.status, report.errors, report.diff)
    assert exchanges and project.snapshot() == before
    for request, answer in exchanges:
        jsonschema.validate(json.loads(answer), action_format(request)["json_schema"]["schema"])
    if report.status == "held":
        project.operator().release(run=report.run)
        done = project.workspace().resume()
        assert (done.status, done.diff) == ("completed", report.diff)
    else:
        assert (kinds(report), len(exchanges)) == (["invalid_edit_action"], 3)


def test_whatever_plan_it_writes_changes_nothing_without_a_release(project, url):
    project.write("old.log")
    report = project.workspace(model=recording(url)[0]).run('delegate("Delete old.log.", [tool(delete)]).')
    print(report.status, report.errors)
    assert report.status in ("held", "failed", "denied") and project.exists("old.log")
    assert "could not be asked" not in str(report.errors) and "status" not in str(report.errors)


@pytest.mark.parametrize(("given", "words"), [({"key": "a-wrong-key"}, "status 401"), ({"max_tokens": 3}, "cut off")])
def test_its_refusals_and_cuts_are_understood(project, url, given, words):
    workspace = project.workspace(model=recording(url, **given)[0], releases=[("create", "g")])
    report = workspace.run('create(g, instruction("Say hello.")).')
    assert words in report.errors[0].message and not project.exists("g")
