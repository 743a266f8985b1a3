"""What a command finds in the user's home folder and in /tmp, and what becomes of what it writes there."""

import os
import re
import tomllib
import uuid
from pathlib import Path
from xml.etree import ElementTree

import pytest
from support.commands import Shop

from planlog._adapters.sandbox.remedies import remedy
from planlog._adapters.sandbox.scratch import Scratch, prune
from planlog._adapters.sandbox.settings import blanked


@pytest.fixture
def shop(tmp_path):
    return Shop(tmp_path / "work")


@pytest.fixture
def user(monkeypatch):
    monkeypatch.setattr("planlog._adapters.copying._SMALL_ENTRIES", 5)
    return Shop(Path(os.environ["HOME"]))


def test_caches_can_be_written_and_are_the_workspaces_own(shop, user, tmp_path, overlays):
    user.put(".cache/tool/old", "warm\n"), user.put("notes", "plain\n"), (user.root / "link").symlink_to("notes")
    before = user.names()
    first = shop.sh("cat ~/link ~/.cache/tool/old; echo new | tee ~/.cache/tool/old > ~/.npm/new; touch ~/other")
    assert first.result["stdout"] == "plain\nwarm\n" and "Read-only" in first.result["stderr"]
    assert shop.sh("cat ~/.cache/tool/old ~/.npm/new", run="later").result["stdout"] == "new\nnew\n"
    assert Shop(tmp_path / "other").sh("cat ~/.cache/tool/old ~/.npm/new").result["stdout"] == "warm\n"
    assert user.names() == before and (user.root / ".cache/tool/old").read_text() == "warm\n"


def test_large_caches_stay_readable_or_start_cold(shop, user, overlays):
    for number in range(6):
        user.put(f".cache/models/{number}", "weights"), user.put(f".cache/pip/{number}")
    outcome = shop.sh("cat ~/.cache/models/3; mkdir -p ~/.cache/pip/new && ls ~/.cache/pip | wc -l")
    assert outcome.result["stdout"] == ("weights7\n" if overlays else "weights1\n")


def test_what_the_user_adds_to_a_cache_later_is_read_too(shop, user, overlays):
    user.put(".cache/browsers/list", "old ")
    shop.sh("echo -n mine >> ~/.cache/browsers/list")
    for number in range(6):
        user.put(f".cache/browsers/v2/{number}", " browser")
        user.put(f".cache/pypoetry/virtualenvs/app/{number}", " environment")
    script = "cd ~/.cache; cat browsers/list browsers/v2/3 pypoetry/virtualenvs/app/3; mkdir pypoetry/virtualenvs/new"
    outcome = shop.sh(script)
    assert (outcome.status, outcome.result["stdout"]) == ("observed", "old mine browser environment")


def test_a_write_option_reaches_the_users_own_cache(shop, user, overlays):
    user.put(".cache/tool/old")
    shop.sh("touch ~/.cache/tool/real ~/.cache/private", write=[f"{user.root}/.cache/tool"])
    assert user.names() == [".cache", ".cache/tool", ".cache/tool/old", ".cache/tool/real"]


def test_a_cache_that_a_variable_names(shop, tmp_path, monkeypatch, overlays):
    monkeypatch.setenv("UV_CACHE_DIR", str(tmp_path / "elsewhere/uv"))
    assert shop.sh("touch $UV_CACHE_DIR/f").status == shop.sh("cat $UV_CACHE_DIR/f").status == "observed"
    assert not (tmp_path / "elsewhere").exists()


def test_a_cache_that_cannot_be_overlaid_is_still_private(tmp_path, user):
    user.put(".cache/tool/old", "warm\n")
    shop = Shop(tmp_path / "work", home=user.root / ".cache/planlog")
    for _ in range(2):
        outcome = shop.sh("cat ~/.cache/tool/old; ls ~/.cache/planlog; touch ~/.cache/new")
        assert (outcome.status, outcome.result["stdout"]) == ("observed", "warm\n")
    assert not (user.root / ".cache/new").exists()


def test_a_token_in_a_cache_stays_hidden(shop, user, overlays):
    user.put(".cache/huggingface/token", "hush"), user.put(".cache/huggingface/version", "1")
    assert shop.sh("cat ~/.cache/huggingface/*").result["stdout"] == "1"


def test_no_mount_follows_a_link_that_a_command_left(shop, user, tmp_path, overlays):
    user.put(".cache/other"), (tmp_path / "aside").mkdir()
    assert shop.sh(f"ln -s {tmp_path}/aside ~/.cache/huggingface").status == "observed"
    user.put(".cache/huggingface/token", "hush")
    outcome = shop.sh("test ! -L ~/.cache/huggingface && cat ~/.cache/huggingface/token")
    assert (outcome.status, outcome.result["stdout"], os.listdir(tmp_path / "aside")) == ("observed", "", [])


def test_temporary_files_last_for_a_run(shop):
    places = f"/tmp/{uuid.uuid4().hex} $TMPDIR/f"
    assert shop.sh(f"touch {places}").status == shop.sh(f"cat {places}").status == "observed"
    assert shop.sh(f"ls {places}", run="another").result["stdout"] == ""
    assert os.listdir(Scratch(shop.roots).temp("another") + "/tmp") == []


def test_prune_frees_what_has_not_been_used(shop):
    shop.sh("mkdir -p ~/.cache/a/b; touch ~/.cache/a/b/f /tmp/f; chmod -R a-w ~/.cache/a")
    scratch = Scratch(shop.roots)
    assert prune(shop.roots.home, 3600) == 0
    with scratch.in_use("run-1"):
        assert prune(shop.roots.home, 0) == 0
    assert prune(shop.roots.home, 0) == 1 and not any(map(os.path.exists, (scratch.caches, scratch.temp("run-1"))))


@pytest.mark.parametrize(
    ("refused", "proposed"),
    [
        ("~/.tool/sub", "~/.tool"),
        ("~/.toolrc", "~/.toolrc"),
        ("~/.config/tool/state", "~/.config/tool"),
        ("~/.local/share/tool/db", "~/.local/share/tool"),
        ("/home/someone/notes", "/home/someone/notes"),
        ("/home/someone", None),
        ("~", None),
    ],
)
def test_no_hint_opens_a_whole_home_folder_or_one_that_all_tools_share(shop, user, refused, proposed):
    user.put(".config/other")
    hint = shop.sh(f"echo {refused}: Read-only file system; false").problem.hint
    assert re.findall(r"write\('(.*?)'\)", hint) == ([os.path.expanduser(proposed)] if proposed else [])


def test_a_failure_says_what_was_left_out_of_the_environment(shop, monkeypatch):
    monkeypatch.setenv("MAX_TOKENS", "50"), monkeypatch.setenv("SORT_KEY", "name")
    hint = shop.run("false").problem.hint
    assert "MAX_TOKENS" in hint and "SORT_KEY" in hint
    assert "SORT_KEY" not in shop.run("false", env={"SORT_KEY": "name"}).problem.hint


SETTINGS = {
    ".npmrc": "ignore-scripts=true\r\n//r.example.org/:_authToken=hush\r\n_auth = hush\r\n//r/:_password=hush\r\n",
    ".yarnrc": '"//r.example.org/:_authToken" "hush"\nignore-scripts true\n',
    ".yarnrc.yml": "ignore-scripts: true\nnpmRegistries:\n  //r:\n    npmAuthToken: hush\n    npmAuthIdent: 'a:hush'\n",
    ".config/pip/pip.conf": "[global]\nindex-url = https://me:hush@r.example.org/ignore-scripts\n",
    ".cargo/config.toml": "[registry]\ntoken = 'hush'\nglobal-credential-providers = [\n'ignore-scripts']\n",
    ".bunfig.toml": '[install]\nregistry = { token = "hush", url = "https://r.example.org/ignore-scripts" }\n',
    ".gradle/gradle.properties": "repoPassword=a\\\n  hush\nsonar.login: hush\nossKey hush\nignore-scripts=1\n",
    ".bundle/config": '---\nBUNDLE_GEMS__EXAMPLE__ORG: "me:hush"\nBUNDLE_BUILD__PG: "ignore-scripts"\n',
    ".gitconfig": "[http]\n\textraHeader = Authorization: hush\n[user]\n\tsigningKey = ignore-scripts\n",
    ".dbt/profiles.yml": "dev:\n  private_key: |\n    hush\n    hush\n  schema: ignore-scripts\n",
    ".config/hatch/config.toml": "[publish.index]\nauth = 'hush'\nrepo = 'ignore-scripts'\n",
    ".curlrc": "oauth2-bearer = hush\nuser = me:hush\nuser-agent = ignore-scripts\n",
    ".m2/settings.xml": """<settings><server><id>ignore-scripts</id><password>
        hush</password><passphrase><![CDATA[<hush>]]></passphrase><password/><sonar.token a='b'>hush</sonar.token>
        <property><name>Private-Token</name><value>hush</value></property></server></settings>""",
    ".nuget/NuGet/NuGet.Config": '<c><add key="ClearTextPassword" value="hush"/><add key="ignore-scripts"/></c>',
}


def test_settings_are_shown_without_their_credentials(shop, user, overlays):
    paths = [str(user.put(name, text)) for name, text in SETTINGS.items()]
    seen = shop.run("cat", *paths).result["stdout"]
    assert "hush" not in seen and seen.count("ignore-scripts") == len(SETTINGS)
    assert shop.sh("echo > ~/.npmrc || echo > ~/.m2/settings.xml", write=[str(user.root)]).status == "failed"


def test_settings_without_their_credentials_still_parse():
    shown = {name: blanked(text.encode()).decode() for name, text in SETTINGS.items()}
    assert tomllib.loads(shown[".bunfig.toml"])["install"]["registry"]["token"] == ""
    assert tomllib.loads(shown[".cargo/config.toml"])["registry"]["global-credential-providers"] == ["ignore-scripts"]
    assert [found.text for found in ElementTree.fromstring(shown[".m2/settings.xml"]).iter("password")] == [None, None]
    helper = b'[credential]\nhelper = "!f() { echo \\"password=hush\\"; }; f"\nask = "Password: "\nuser = "me"\n'
    assert tomllib.loads(blanked(helper).decode())["credential"]["helper"].endswith("password=")
    assert blanked("_auth=hush".encode("utf-16")) == b""


@pytest.mark.parametrize(
    ("complaint", "files", "words"),
    [
        ("bwrap: loopback: Failed RTM_NEWADDR: Operation not permitted", {}, "bwrap-userns-restrict"),
        ("setting up uid map", {"proc/sys/kernel/apparmor_restrict_unprivileged_userns": "1\n"}, "AppArmor"),
        ("bwrap: Can't mount proc on /newroot/proc", {}, "systempaths=unconfined"),
        ("No permissions", {".dockerenv": ""}, "seccomp=unconfined"),
        ("No permissions", {"proc/sys/kernel/unprivileged_userns_clone": "0\n"}, "unprivileged_userns_clone=1"),
        ("Creating new namespace failed", {"proc/sys/user/max_user_namespaces": "0\n"}, "max_user_namespaces="),
        ("Invalid argument", {"proc/sys/kernel/osrelease": "4.4.0-19041-Microsoft\n"}, "WSL 2"),
    ],
)
def test_each_usual_block_has_its_remedy(shop, complaint, files, words):
    for name, text in files.items():
        shop.put(name, text)
    assert words in remedy(complaint, str(shop.root))
