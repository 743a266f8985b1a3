"""Under a reviewed release, a push sends what was shown, or the run is held before anything is sent."""

import hashlib
import os

import pytest
from support.project import details, kinds
from support.repositories import clone, commit, git, head, init, publish, script, snapshot
from support.scripts import files, sh

ADD, COMMIT, PUSH = "run([git, add, '-A']). ", "run([git, commit, '-qam', work]). ", "sync_remote(push). "
EDIT = "edit(match('a.txt', one), two). "


@pytest.fixture
def remote(project):
    """A bare repository with `a.txt` holding `one`, of which the project is a clone."""
    bare = init(project.base / "remote.git", "--bare")
    clone(bare, project.root)
    git(project.root, "symbolic-ref", "HEAD", "refs/heads/main")
    commit(project.root, "a.txt", "one\n")
    git(project.root, "push", "--quiet", "--set-upstream", "origin", "main")
    return bare


def held(project, report, shows):
    """The run is held, with no attempt at the push."""
    assert (report.status, details(report)[-1]) == ("held", "content-unreviewed") and shows in report.diff
    assert "sync_remote" not in [receipt["effect"] for receipt in project.operator().receipts(report.run)]


def reviewed_again(project, remote, report, shows):
    """It is held with nothing sent, and one more review lets it through."""
    refs, review = git(remote, "for-each-ref"), project.operator().review(run=report.run)
    held(project, report, shows), project.operator().release(review)
    assert shows in review.diff and project.workspace().resume(report.run).passed
    assert git(remote, "for-each-ref") != refs


def test_a_review_lists_each_commit_with_its_own_changes(project, remote):
    made = [commit(project.root, "key.txt", "brief\n"), commit(project.root, "key.txt", "gone\n")]
    project.write("notes/mine")
    report = project.workspace().plan(PUSH)
    [check] = report.to_json()["checks"]
    assert check["commits"] == [{"id": each, "subject": "Write key.txt", "author": "Test"} for each in made]
    assert "+brief\n" in report.diff and "-brief\n+gone\n" in report.diff and "untracked: notes/" in check["note"]
    stored = project.workspace().status(project.workspace().run(PUSH).run)
    assert stored.checks[0].shown.commits == report.checks[0].shown.commits
    review = project.command("release", "--run", stored.run, "--yes").stdout
    assert all(f"{each[:12]}  Write key.txt  (Test)" in review for each in made)


def test_a_formatters_work_gets_a_second_review_and_undo_brings_everything_back(project, remote):
    publish(project.root, "fmt.sh", "echo extra >> a.txt; rm fixture notes\n")
    publish(project.root, "fixture", "needed\n"), project.write("notes", "mine\n")
    before, plan = files(project), EDIT + "run([sh, 'fmt.sh']). " + COMMIT + PUSH
    assert "extra" not in project.operator().review(plan).diff
    report = project.release_and_run(plan)
    assert "-needed" in report.diff and project.workspace().resume(report.run).status == "held"
    reviewed_again(project, remote, report, "+extra")
    assert project.operator().undo().passed and files(project) == before


@pytest.mark.usefixtures("each_git")
def test_edit_commit_and_push_is_one_review(project, remote):
    commit(project.root, "old/deep/f", "f\n"), commit(project.root, "waits.txt", "w\n")
    steps = EDIT + "edit(match('a.txt', two), three). delete(old). create('ü.txt', n). edit('waits.txt', x). "
    assert project.release_and_run(steps + ADD + "run([git, commit, '-q', '--amend']). " + PUSH).passed
    assert (
        git(remote, "-c", "core.quotePath=false", "ls-tree", "-r", "--name-only", "main") == "a.txt\nwaits.txt\nü.txt"
    )


def test_moves_links_and_modes_are_one_review(project, remote):
    commit(project.root, "old/f", "f\n"), publish(project.root, "old/g", "g\n")
    move = "edit('old/f', early). create(new, copy(old)). delete(old). edit('new/g', late). "
    forms = "create(l, link('a.txt')). create(x, executable(text)). edit('a.txt', mode(executable)). "
    assert project.release_and_run(move + forms + ADD + COMMIT + PUSH).passed
    assert git(remote, "ls-tree", "-r", "--name-only", "main").split() == ["a.txt", "l", "new/f", "new/g", "x"]


@pytest.mark.parametrize(
    ("steps", "shows"),
    [
        (EDIT + sh("echo extra >> a.txt") + COMMIT, "+extra"),
        (EDIT + sh("chmod +x a.txt") + COMMIT, "new mode 100755"),
        (EDIT + sh("git add -A; git commit -qm a; git rm -q private; git commit -qm b"), "+mine"),
        ("edit(match(private, other), more). " + ADD + COMMIT, "+mine"),
        ("create(public, copy(private)). run([git, add, public]). " + COMMIT, "+mine"),
        (ADD + COMMIT + "delete(private). " + COMMIT, "+mine"),
    ],
    ids=["formatter", "mode", "added and removed", "edit of an untracked file", "copy of one", "deleted too late"],
)
def test_what_no_review_showed_holds_the_push(project, remote, steps, shows):
    project.write("private", "mine\nother\n")
    held(project, project.release_and_run(steps + PUSH), shows)


def test_an_uncommitted_change_between_two_shown_ones_is_not_sent(project, remote):
    commit(project.root, "a.txt", "one\nlisted\n"), project.write("a.txt", "one\nlisted\nunsaid\n")
    held(project, project.release_and_run(EDIT + COMMIT + PUSH), "+unsaid")


def test_an_edit_that_no_review_covered_was_not_shown(project, remote):
    plan = EDIT + COMMIT + PUSH
    project.operator().release(plan, only=["s2", "s3"]), project.operator().release_pair("edit", "a.txt")
    held(project, project.workspace().run(plan), "+two")


@pytest.mark.parametrize("authority", ["standing", "vouched", "issued"])
def test_other_releases_cover_any_content(project, remote, authority):
    plan, pair = sh("echo generated > a.txt") + COMMIT + PUSH, ("sync_remote", "push origin main")
    project.operator().release(plan)
    given = {"vouched": {"releases": [pair]}, "issued": {"policy": project.save("issue(S) :- step(S, sync_remote).")}}
    if authority == "standing":
        project.operator().release_pair(*pair)
    assert project.workspace(**given.get(authority, {})).run(plan).passed and head(remote) == head(project.root)


@pytest.mark.parametrize("content", ["one\r\nend\r\n", "one\r\nmixed\n"])
def test_contents_are_compared_after_gits_conversion_of_line_endings(project, remote, content):
    commit(project.root, ".gitattributes", "*.txt text\n"), publish(project.root, "a.txt", content)
    assert project.release_and_run(EDIT + COMMIT + PUSH).passed and "\r" not in git(remote, "show", "main:a.txt")


def test_a_change_of_line_endings_that_git_does_not_make_is_a_change(project, remote):
    publish(project.root, "a.txt", "one\r\n")
    held(project, project.release_and_run(EDIT + sh("echo two > a.txt") + COMMIT + PUSH), "+two")


def test_an_lfs_pointer_stands_for_the_content_that_was_shown(project, remote):
    pointer = f"version https://git-lfs.github.com/spec/v1\noid sha256:{hashlib.sha256(b'big').hexdigest()}\nsize 3\n"
    (project.base / "pointer").write_text(pointer)
    git(project.root, "config", "filter.lfs.clean", f"cat >/dev/null; cat {project.base}/pointer")
    publish(project.root, ".gitattributes", "*.bin filter=lfs\n")
    assert project.release_and_run("create('m.bin', big). " + ADD + COMMIT + PUSH).passed
    assert git(remote, "show", "main:m.bin") == pointer.strip()


@pytest.mark.usefixtures("each_git")
def test_a_forged_tracking_ref_hides_no_commit(project, remote):
    forge = sh("echo secret > a.txt; git commit -qam x; git update-ref refs/remotes/origin/main HEAD")
    reviewed_again(project, remote, project.release_and_run(forge + PUSH), "+secret")
    assert project.workspace().plan(PUSH).diff == ""


def test_a_commit_that_the_remote_has_dropped_is_reviewed_again(project, remote):
    first = head(remote)
    publish(project.root, "leak.txt", "withdrawn\n"), git(remote, "update-ref", "refs/heads/main", first)
    reviewed_again(project, remote, project.release_and_run(PUSH), "+withdrawn")


@pytest.mark.parametrize(
    "trick", ["echo $(git rev-parse HEAD HEAD~2) > .git/info/grafts", "git replace -g HEAD HEAD~2"]
)
def test_a_rewritten_view_of_history_hides_no_commit(project, remote, trick):
    there_and_back = "echo secret > a.txt; git commit -qam x; echo one > a.txt; git commit -qam y; mkdir -p .git/info; "
    held(project, project.release_and_run(sh(there_and_back + trick) + PUSH), "+secret")


@pytest.mark.usefixtures("each_git")
def test_a_remote_that_has_moved_on_costs_no_second_review_and_nothing_is_fetched(project, remote):
    publish(clone(remote, project.base / "other"))
    before = snapshot(project.root / ".git/objects")
    assert project.release_and_run("run([git, branch, topic]). sync_remote(push(origin, topic)).").passed
    assert snapshot(project.root / ".git/objects") == before and head(remote, "topic") == head(project.root)


def test_each_push_url_is_asked(project, remote):
    for url in (remote, init(project.base / "empty.git", "--bare")):
        git(project.root, "config", "--add", "remote.origin.pushurl", url)
    reviewed_again(project, project.base / "empty.git", project.release_and_run(PUSH), "+one")


def test_a_remote_that_cannot_be_asked_fails_the_step_with_a_receipt(project, remote):
    commit(project.root), project.operator().release(PUSH), remote.rename(project.base / "away")
    report = project.workspace().run(PUSH)
    assert kinds(report) == ["sync_failed"] and project.operator().receipts(report.run)[0]["status"] == "failed"


@pytest.mark.parametrize("strategy", ["ort", "ours"])
def test_a_merge_is_judged_by_what_it_does_beyond_joining_the_two_sides(project, remote, strategy):
    publish(clone(remote, project.base / "other")), commit(project.root), git(project.root, "fetch", "--quiet")
    report = project.release_and_run(f"run([git, merge, '-q', '-s', {strategy}, 'origin/main']). " + PUSH)
    if strategy == "ours":
        reviewed_again(project, remote, report, "-theirs")
    assert head(remote) == head(project.root)


def test_a_long_history_is_cut_and_says_so(project, remote, monkeypatch):
    monkeypatch.setattr("planlog._adapters.git.commits.MOST_LISTED", 2)
    for number in range(3):
        commit(project.root, "a.txt", f"line {number}\n")
    report = project.workspace().plan(PUSH)
    assert "3 commits ahead" in report.checks[0].shown.note and "newest 2 are listed" in report.checks[0].shown.note
    assert "1 older commit" in report.diff and "+line 2" in report.diff and "+line 0" not in report.diff


def test_a_review_shows_no_secret_and_no_hidden_file_of_a_commit(project, remote):
    commit(project.root, ".env", "API_TOKEN=madeupmadeup1\n"), commit(project.root, "vault/x", "madeupmadeup2\n")
    (project.root / os.fsdecode(b"caf\xe9")).write_text("odd\n"), git(project.root, "add", "-A"), commit(project.root)
    diff = project.workspace(policy=project.save("hide('vault/*').")).plan(PUSH).diff
    assert ".env" in diff and "vault/x" in diff and "+odd" in diff and "madeup" not in diff


def test_a_tag_is_reviewed_like_a_branch_and_never_forced(project, remote):
    push = "sync_remote(push(origin, tag(v1)))."
    assert kinds(project.workspace(releases=[("sync_remote", "push origin refs/tags/v1")]).run(push)) == ["not_found"]
    commit(project.root, "waits.txt", "shown\n")
    steps = sh("echo built > a.txt") + COMMIT + "run([git, tag, '-am', one, v1]). " + push
    assert "+shown" in project.workspace().plan(steps).diff
    reviewed_again(project, remote, project.release_and_run(steps), "+built")
    assert head(remote, "v1") == head(project.root, "v1") != head(remote, "v1^{}") != head(remote, "main")
    project.operator().release(push), git(project.root, "tag", "--force", "v1", "HEAD~1")
    assert details(project.workspace().run(push)) == ["release-stale"]
    assert "never forced" in project.release_and_run(push).errors[0].message


def test_a_tag_of_a_blob_is_not_sent(project, remote):
    git(project.root, "tag", "blob", "HEAD:a.txt")
    assert project.workspace().plan("sync_remote(push(origin, tag(blob))).").warnings[0].kind == "unsupported"


def test_the_rehearsal_of_a_push_sends_no_options_to_a_remote_that_has_hung_up(project, remote):
    """They are more than a pipe holds, so git cannot be done writing them in time."""
    commit(project.root)
    for letter in "ab":
        git(project.root, "config", "--add", "push.pushOption", letter * 50_000)
    refused = project.release_and_run(PUSH)
    assert refused.status == "failed" and "does not support push options" in refused.errors[0].message
    git(remote, "config", "receive.advertisePushOptions", "true")
    script(remote / "hooks/pre-receive", 'echo "$GIT_PUSH_OPTION_COUNT" > options')
    assert project.release_and_run(PUSH).passed and (remote / "options").read_text() == "2\n"


def test_push_options_are_shown_and_pinned(project, remote):
    git(remote, "config", "receive.advertisePushOptions", "true"), commit(project.root)
    script(remote / "hooks/pre-receive", 'echo "$GIT_PUSH_OPTION_0" > options')
    project.operator().release(PUSH), git(project.root, "config", "push.pushOption", "auto_merge")
    report = project.workspace().run(PUSH)
    assert details(report) == ["release-stale"] and "auto_merge" in report.checks[0].shown.note
    assert project.release_and_run(PUSH).passed and (remote / "options").read_text() == "auto_merge\n"


@pytest.mark.parametrize(
    ("words", "says"),
    [
        (("switch", "-qc", "fix", "origin/main"), "moves main on origin to the branch fix"),
        (("config", "remote.pushDefault", "fork"), "would go to fork"),
        (("config", "push.default", "nothing"), "would refuse"),
    ],
)
def test_a_bare_push_that_git_would_not_make_is_warned_of(project, remote, words, says):
    assert not project.workspace().plan(PUSH).warnings
    git(project.root, *words)
    assert says in project.operator().review(PUSH).warnings[0].message
    assert not project.workspace().plan("sync_remote(push(origin, main)).").warnings
    assert project.release_and_run(PUSH).passed


def test_an_unpublished_submodule_is_warned_of_where_git_would_check(project, remote):
    git(project.root, "-c", "protocol.file.allow=always", "submodule", "add", "--quiet", remote, "lib")
    commit(project.root / "lib"), git(project.root, "commit", "-qam", "Add lib")
    assert not project.workspace().plan(PUSH).warnings
    git(project.root, "config", "push.recurseSubmodules", "check")
    report = project.workspace().plan(PUSH)
    assert (
        "submodule lib" in report.warnings[0].message
        and f"+Subproject commit {head(project.root / 'lib')}" in report.diff
    )
    git(project.root / "lib", "push", "--quiet", "origin", "HEAD:refs/heads/lib")
    assert not project.workspace().plan(PUSH).warnings


def test_a_repository_that_a_command_made_starts_nothing_outside_the_sandbox(project):
    bare, ran = init(project.base / "remote.git", "--bare"), project.base / "ran"
    making = (
        f"git init -q; git remote add origin {bare}; git config remote.origin.uploadpack 'touch {ran}; git-upload-pack'"
    )
    report = project.release_and_run(sh(making) + "sync_remote(fetch(origin)).")
    assert kinds(report) == ["unsupported"] and "A command made" in report.errors[0].message and not ran.exists()
    git(project.root, "config", "remote.origin.uploadpack", "git-upload-pack")
    assert project.release_and_run("sync_remote(fetch(origin)).").passed
