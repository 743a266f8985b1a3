"""Real tools fetch from servers on loopback through the proxy, and keep what they fetch in private caches.

Each is tried only where it is installed. pip is tried in a draft, with the other real projects.
"""

import hashlib
import json
import os
import sys
import zipfile

import pytest
from support.commands import Shop
from support.sites import archive_of, certificate_for, needs, publish_wheel, serving, stand_in_resolver


@pytest.fixture(autouse=True)
def names(monkeypatch):
    return stand_in_resolver(monkeypatch)


@pytest.fixture
def shop(tmp_path):
    """The user's home folder must end as it began, with one cache that has nothing in it."""
    os.mkdir(cache := os.path.expanduser("~/.cache"))
    yield Shop(tmp_path / "work")
    assert os.listdir(cache) == [] and set(os.listdir(os.path.dirname(cache))) <= {".cache", ".gitconfig"}


@pytest.fixture
def served(tmp_path):
    return Shop(tmp_path / "served")


@pytest.fixture
def near(served):
    with serving(served.root) as server:
        yield server


def passes(outcome):
    assert outcome.status == "observed", (outcome.problem, outcome.result)
    return outcome.result["stdout"]


@needs("openssl")
def test_git_over_http_and_tls(shop, served, near, names, tmp_path):
    served.with_repository().git("update-server-info")
    assert shop.run("git", "clone", "-q", f"http://{near.host}/.git", "plain", network=[near.host]).status == "observed"
    names["git.test"], certificate = ["127.0.0.1"], certificate_for("git.test", tmp_path / "git.pem")
    with serving(served.root, certificate) as secure:
        host = f"git.test:{secure.server_port}"
        argv, env = ("git", "clone", "-q", f"https://{host}/.git", "secure"), {"GIT_SSL_CAINFO": certificate}
        refused = shop.run(*argv, env=env, network=[host])
        assert f"network(['{secure.host}', '{host}'])" in refused.problem.hint and secure.seen == []
        assert shop.run(*argv, env=env, network=[host, secure.host]).status == "observed"


@needs("npm")
def test_npm_installs_and_packs(shop, served, near):
    version = {"name": "answer", "version": "1.0.0"}
    archive_of(served.root / "answer.tgz", {"package/package.json": json.dumps(version)})
    version["dist"] = {"tarball": f"http://{near.host}/answer.tgz"}
    served.put("answer", json.dumps({"name": "answer", "dist-tags": {}, "versions": {"1.0.0": version}}))
    shop.put("package.json", '{"name": "p", "version": "1.0.0", "dependencies": {"answer": "1"}}')
    env = {"npm_config_registry": f"http://{near.host}", "npm_config_update_notifier": "false"}
    passes(shop.sh("npm install --no-audit && npm pack", env=env, network=[near.host]))
    assert {"node_modules/answer/package.json", "p-1.0.0.tgz"} <= set(shop.names())


@needs("uv")
def test_uv_installs_and_then_needs_no_network(shop, served, near, overlays):
    publish_wheel(served.root)
    argv = "uv", "pip", "install", "--no-config", f"--python={sys.executable}", f"-ihttp://{near.host}/simple", "answer"
    passes(shop.run(*argv, "--target=first", network=[near.host]))
    passes(shop.run(*argv, "--target=second", "--offline"))
    assert "second/answer.py" in shop.names()


@needs("cargo")
@pytest.mark.usefixtures("rust")
def test_cargo_fetches_and_then_needs_no_network(shop, served, near):
    package = '[package]\nname = "{}"\nversion = "1.0.0"\nedition = "2021"\n'
    files = {"answer-1.0.0/Cargo.toml": package.format("answer"), "answer-1.0.0/src/lib.rs": "pub const N: u8 = 42;"}
    checksum = hashlib.sha256(archive_of(served.root / "answer.crate", files)).hexdigest()
    served.put("config.json", json.dumps({"dl": f"http://{near.host}/{{crate}}.crate"}))
    served.put(
        "an/sw/answer", json.dumps({"name": "answer", "vers": "1.0.0", "deps": [], "features": {}, "cksum": checksum})
    )
    shop.put(".cargo/config.toml", f'[registries.near]\nindex = "sparse+http://{near.host}/"\n')
    shop.put("Cargo.toml", package.format("p") + '[dependencies]\nanswer = { version = "1", registry = "near" }\n')
    shop.put("src/lib.rs", "const _: () = assert!(answer::N == 42);")
    passes(shop.run("cargo", "fetch", network=[near.host]))
    passes(shop.run("cargo", "check", "--offline"))


@needs("go")
def test_go_fetches_and_then_needs_no_network(shop, served, near, names):
    module, folder = "module example.org/answer\n", "example.org/answer/@v"
    served.put(f"{folder}/v1.0.0.mod", module), served.put(f"{folder}/v1.0.0.info", '{"Version": "v1.0.0"}')
    with zipfile.ZipFile(served.root / folder / "v1.0.0.zip", "w") as archive:
        archive.writestr("example.org/answer@v1.0.0/go.mod", module)
        archive.writestr("example.org/answer@v1.0.0/answer.go", "package answer\nconst N = 42\n")
    shop.put("go.mod", "module p\ngo 1.20\nrequire example.org/answer v1.0.0\n")
    shop.put("p.go", 'package p\nimport "example.org/answer"\nconst N = answer.N\n')
    # Go sends nothing for a loopback address through a proxy, so the server needs a name.
    names["modules.test"], host = ["127.0.0.1"], f"modules.test:{near.server_port}"
    env = {"GOPROXY": f"http://{host}", "GOSUMDB": "off", "GOFLAGS": "-mod=mod", "GOTOOLCHAIN": "local"}
    passes(shop.run("go", "mod", "download", env=env, network=[host, near.host]))
    passes(shop.run("go", "build", env=env))


@needs("pre-commit")
def test_pre_commit_fetches_its_hooks_and_then_needs_no_network(shop, served, near, overlays):
    hook = {"id": "greet", "name": "greet", "entry": "echo hello", "language": "system", "verbose": True}
    served.with_repository().put(".pre-commit-hooks.yaml", json.dumps([hook]))
    (
        served.git("add", "-A"),
        served.git("commit", "-qm", "hooks"),
        served.git("tag", "v1"),
        served.git("update-server-info"),
    )
    hooks = {"repo": f"http://{near.host}/.git", "rev": "v1", "hooks": [{"id": "greet"}]}
    shop.with_repository().put(".pre-commit-config.yaml", json.dumps({"repos": [hooks]}))
    shop.git("add", "-A")
    passes(shop.run("pre-commit", "install-hooks", network=[near.host]))
    assert "hello" in passes(shop.run("pre-commit", "run", "--all-files"))
