"""Diffs are bounded, and show no secret that nobody asked for."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from planlog._core.changes import Change, ChangeSet, FileState, files_digest, listed_files, listing
from planlog._core.diffs import unified
from planlog._core.expressions import PartialText
from planlog._core.fingerprints import digest
from planlog._core.patches import MAX_DIFF_BYTES, is_cut, joined, line_counts

SECRET = "zq7madeup4value9"


def state(data, mode=0o644):
    return FileState("file", digest(data), mode, len(data))


def between(old, new):
    return ChangeSet.of(Change(path, old.get(path), new.get(path)) for path in old | new)


def test_a_small_edit_of_a_minified_file_shows_the_edit():
    code = b"var a=1;" * 200_000
    diff = unified(code + b"mark=1;" + code, code + b"mark=2;" + code, "min.js")
    assert (len(diff) < 2000, "mark=1" in diff, "mark=2" in diff, line_counts(diff)) == (True, True, True, (1, 1))
    assert "[1,599,805 characters cut]" in diff and is_cut(diff) and isinstance(diff, PartialText)


@pytest.mark.parametrize("letter", ["x", "\u00e9"])
def test_a_long_diff_says_where_it_is_cut_and_what_is_left_out(letter):
    one = unified(None, f"{letter * 49}\n".encode() * 30_000, "first")
    shown = one.count(f"\n+{letter}")
    assert one.endswith(f"at line {shown + 1:,} of first. Not shown: +{30_000 - shown:,} -0 lines.)\n")
    both = joined([one, unified(b"old\n" * 3000, None, "second"), unified(None, b"x\n", "third")])
    assert "further file" in both.splitlines()[-1] and "third" in both.splitlines()[-1]
    assert line_counts(both) == (30_001, 3000)
    assert MAX_DIFF_BYTES - 5000 < len(one.encode()) <= MAX_DIFF_BYTES >= len(both.encode())


def test_content_cannot_pass_for_a_remark_or_a_header():
    diff = unified(b"-- a/.env\nK=value\n", b"++ b/.env\n(The diff is cut here. Not shown: +9 -9 lines.)\n", "notes")
    assert (is_cut(diff), line_counts(diff), "K=value" in diff, type(diff)) == (False, (2, 2), True, str)


@pytest.mark.parametrize("ending", ["\n", "\r\n"])
@pytest.mark.parametrize(
    ("path", "line"),
    [
        (".env", f"TOKEN={SECRET}"),
        ("app/.env.local", f'\ufeffexport A = "{SECRET}" # why'),
        ("prod.env", f"# OLD={SECRET}"),
        (".env", f"{SECRET}=="),
        (".npmrc", f"//registry.example.org/:_authToken={SECRET}"),
        (".netrc", f"machine example.org password {SECRET}"),
        (".git-credentials", f"https://me:{SECRET}@example.org"),
        ("config/secrets.yml", f"  - word: {SECRET}"),
        ("credentials.json", f'{{"key":"{SECRET}"}}'),
        ("secrets.prod.yaml", f"word: {SECRET}"),
        (".env~", f"A={SECRET}"),
        ("gcp.json", f'"private_key": "-----BEGIN PRIVATE KEY-----\\n{SECRET}\\n-----END PRIVATE KEY-----\\n",'),
        ("secrets/database", SECRET),
        ("tls/site.key", SECRET * 4),
        ("settings.py", f'KEY = "sk-{SECRET * 2}"'),
        ("compose.yml", f"url: postgres://me:{SECRET}@db/app"),
        ("compose.yml", f"  POSTGRES_PASSWORD: {SECRET}  # the database"),
        ("config/database.yml.erb", f"  - password: {SECRET}"),
        ("settings.py", f'SECRET_KEY = "{SECRET}"'),
        ("settings.py", f'SECRET_KEY = "django-insecure-{SECRET}"'),
        ("settings.py", f'API_KEY = "key-{SECRET}"'),
        ("app.yml", f"# db/password: correct-horse-{SECRET}"),
        ("app.yml", f"\ufeff:password: {SECRET}"),
        ("config.json", f'  "apiKey": "{SECRET}",'),
        ("config/dev", f"API_TOKEN={SECRET}"),
        ("notes.md", f"-----BEGIN RSA PRIVATE KEY-----\n{SECRET}"),
    ],
)
def test_a_secret_is_masked_beside_an_edit_and_in_a_deletion(path, line, ending):
    before, after = (f"{line}\nDEBUG={number}\n".replace("\n", ending).encode() for number in "01")
    beside = unified(before, after, path, written=("DEBUG=0", "DEBUG=1"))
    assert f"-DEBUG=0{ending}+DEBUG=1{ending}" in beside
    for diff in (beside, unified(before, None, path), unified(None, before, path)):
        assert SECRET not in diff and f"Secret values in {path} are masked" in diff
    assert SECRET in unified(None, before, path, written=())


@pytest.mark.parametrize(
    "line",
    [
        "password: ${DB_PASSWORD_2}",
        "password: *database1",
        "password = hash_with_sha256",
        "  existingSecret: postgres2024",
        "  - secret: admin-root-2024",
        'secretKey: "db-password-v2"',
        "    password: password1,",
        'API_KEY = "your-key-here"',
        "arn:aws:secretsmanager:secret:name-a1b2c3",
    ],
)
def test_a_name_or_a_placeholder_is_no_secret(line):
    assert f"-{line}\n" in unified(f"{line}\n".encode(), None, "app.yml")


@pytest.mark.parametrize(
    ("path", "line"),
    [
        ("app.py", "    password: Argon2Hash"),
        ("app.py", "    secret_key: Ed25519Signer"),
        ("s.sh", "echo secret: v1&&/some/path/other-script"),
        ("s.sh", 'echo "password="&&/bin/other1&&echo"'),
        ("s.sh", 'echo "password=" /bin/other1'),
        ("ci.yml", "  - run: echo secret: /some/path/script1"),
    ],
)
def test_code_is_never_hidden_from_a_review(path, line):
    assert f"+{line}\n" in unified(None, f"{line}\n".encode(), path)


@pytest.mark.parametrize("path", [".env.example", "secrets.py", "docs/secrets/index.md", "environment.yml"])
def test_other_files_are_shown_as_they_are(path):
    assert "***" not in unified(b'NAME=a value\ntoken = read("sk-learn-is-a-library-for-this")\n', None, path)


@pytest.mark.parametrize(
    ("old", "new", "shown"),
    [
        ("URL=", "ADDRESS=", "+ADDRESS=***\n"),
        ("localhost", "db.example.org", "+URL=***db.example.org/a\n"),
        (f"pg://{SECRET}@localhost/a", f"pg://{SECRET}@other", f"+URL=pg://{SECRET}@other\n"),
    ],
)
def test_what_a_plan_writes_stays_visible_and_the_rest_of_its_line_does_not(old, new, shown):
    before = f"URL=pg://{SECRET}@localhost/a\n"
    assert shown in unified(before.encode(), before.replace(old, new).encode(), ".env", written=(old, new))


def test_a_hint_does_not_show_the_secret_on_the_nearest_line(project):
    project.write(".env", f"API_TOKEN={SECRET}\n")
    [warning] = project.workspace().plan("edit(match('.env', 'API_TOKEN=other'), x).").warnings
    assert "line 1: 'API_TOKEN=***'" in warning.hint


def test_a_secret_reaches_no_row_of_the_ledger(project):
    project.write(".env", f"API_TOKEN={SECRET}\nDEBUG=0\n")
    plan = "edit(match('.env', 'DEBUG=0'), 'DEBUG=1'). run([cp, '.env', '.env.bak']). delete('.env')."
    assert project.workspace().run(plan).status == "held" and project.release_and_run(plan).passed
    assert project.operator().undo().passed
    assert SECRET.encode() not in (project.home / "ledger.sqlite").read_bytes()


def test_moves_pair_equal_names_first_and_never_unrelated_empty_files():
    same, empty = state(b"same"), state(b"")
    old = {"a/x": same, "a/y": same, "a/z": same, "a/__init__.py": empty, "gone": empty}
    new = {"b/w": same, "b/x": same, "b/__init__.py": empty, "made": empty}
    assert between(old, new).moves() == {"b/x": "a/x", "b/__init__.py": "a/__init__.py", "b/w": "a/y"}


def test_the_diff_of_many_changes_stops_reading_at_the_bound():
    data, read = b"line\n" * 20_000, []
    changes = ChangeSet.of(Change(f"f{number:03}", None, state(data)) for number in range(500))
    diff = changes.diff(lambda path, _: read.append(path) or data)
    assert (len(read), len(diff) <= MAX_DIFF_BYTES, "before 491 more changed files" in diff) == (9, True, True)


STATES = st.sampled_from([state(b"1"), state(b"2"), state(b"1", 0o755), FileState("link", digest(b"1"))])
TREES = st.dictionaries(st.sampled_from(["a", "b c", "d/\n", "\udce9"]), STATES)


@given(TREES, TREES)
def test_changes_invert_and_a_listing_stands_for_its_files(first, second):
    assert between(first, second).inverse() == between(second, first)
    assert (files_digest(first) == files_digest(second)) == (first == second)
    assert files_digest(listed_files(listing(first))) == files_digest(first)
