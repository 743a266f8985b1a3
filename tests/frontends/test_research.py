"""`planlog explore` and `planlog prolog`."""

import json
import re
from pathlib import Path

import pytest

import planlog
from planlog._frontends.cli.app import run

ROOT = Path(__file__).parents[2]
KEEP = "deny(S, keep) :- writes(S, P), {}(P, 'tests/fixtures')."
PUSH = 'deny(S, test) :- effect(S, sync_remote, T), prefix("push ", T), \\+ tested(S).\n'
TESTED = 'tested(S) :- after(S, T), effect(T, run, "pytest -q")'


@pytest.fixture
def explore(project, capsys):
    def explored(policy, against, *flags):
        files = [each if isinstance(each, Path) else project.save(each, ".pl") for each in (policy, against)]
        code = run(["explore", "--policy", str(files[0]), "--against", str(files[1]), "--json", *flags])
        return code, json.loads(capsys.readouterr().out)

    return explored


@pytest.mark.parametrize(
    "policy, against, plan",
    [
        (KEEP.format("under"), KEEP.format("overlaps"), "delete(tests)."),
        (
            'deny(S, out) :- writes(S, P), \\+ prefix("src", P).',
            "deny(S, out) :- writes(S, P), \\+ under(P, src).",
            "delete(srcx).",
        ),
        (
            f"{PUSH}{TESTED}.",
            f"{PUSH}{TESTED}, \\+ (writes(W, _), \\+ after(T, W)).",
            "run([pytest, '-q']). delete(other). sync_remote(push(origin, other)).",
        ),
        (
            'deny(S, no) :- effect(S, run, C), prefix("rm", C).',
            "deny(S, no) :- words(S, [rm|_]).",
            "run(command([rm], [network])).",
        ),
        (
            'deny(S, no) :- effect(S, sync_remote, "push origin main").',
            'deny(S, no) :- effect(S, sync_remote, T), glob("push * {main,release/*}", T).',
            "sync_remote(push(origin, 'release/x')).",
        ),
        (
            "deny(S, no) :- flows(R, S), reads(R, '.env'), \\+ step(S, edit).",
            "deny(S, no) :- flows(R, S), reads(R, '.env').",
            "read('.env'). edit('.env', expr(field(input(s1), text))).",
        ),
        ("deny(S, no) :- writes(S, P), glob('*.pem', P).", "hide('*.pem').", "read('x.pem')."),
        ("deny(S, no) :- step(S, locate).", "deny(S, no) :- effect(S, deploy, _).", "tool(deploy, x, x)."),
        (
            "deny(S, no) :- effect(S, deploy, prod).",
            'deny(S, no) :- effect(S, deploy, T), prefix("prod", T).',
            "tool(deploy, prodx, x).",
        ),
        (
            "deny(S, no) :- words(S, [push, _, main]).",
            "deny(S, no) :- words(S, [push, _, B]), kept(B). kept(B) :- member(B, [main, 'refs/tags/v2']).",
            "sync_remote(push(origin, tag(v2))).",
        ),
        (
            "deny(S, no) :- words(S, [rm|_]).",
            "deny(S, no) :- words(S, W), bad(W). bad([git, clean|_]).",
            "run([git, clean]).",
        ),
        (
            "deny(S, no) :- option(S, network), \\+ host(S, 'pypi.org').",
            "deny(S, no) :- host(S, H), H \\= 'pypi.org'.",
            "run(command([true], [network(['other.example', 'pypi.org'])])).",
        ),
        (
            "deny(S, no) :- step(S, create), writes(S, a). deny(S, no) :- step(S, Op), Op \\= create, Op \\= read.",
            "deny(S, no) :- step(S, create), flows(R, S), reads(R, a).",
            "create(other, copy(a)).",
        ),
    ],
)
def test_it_finds_the_shortest_hole(explore, policy, against, plan):
    code, found = explore(policy, against)
    assert (code, found["pass"]) == (1, False) and planlog.parse(found["plan"]) == planlog.parse(plan)
    assert [planlog.check(plan, "plan", policy=each).status for each in (policy, against)] == ["planned", "denied"]


@pytest.mark.parametrize("claims", sorted(ROOT.glob("examples/policies/claims/*.pl")), ids=lambda path: path.name)
def test_an_example_policy_keeps_its_claims_and_needs_each_rule_for_that(explore, claims):
    policy = (claims.parents[1] / claims.name).read_text()
    code, answer = explore(policy, claims, "--steps", "1" if "branches" in claims.name else "2")
    assert (code, answer["timed_out"]) == (0, False)
    for rule in re.findall(r"^(?:deny|hide)\(.*?\.$", policy, re.MULTILINE | re.DOTALL):
        assert explore(policy.replace(rule, ""), claims, "--steps", "1")[0] == 1, rule


def test_it_finds_steps_that_do_not_wait_for_each_other(explore):
    before = "deny(S, no) :- step(S, search), step(T, read), after(T, S)."
    _, found = explore(before, "deny(S, no) :- step(S, search), step(T, read), \\+ after(S, T).")
    assert len(planlog.parse(found["plan"]).steps) == 2 and not planlog.parse(found["plan"]).is_chain


def test_it_says_what_it_searched_and_how_far_it_came(explore):
    policies = KEEP.format("overlaps"), KEEP.format("under")
    code, whole = explore(*policies, "--steps", "2")
    assert (code, whole["pass"], whole["timed_out"], whole["searched"]["steps"]) == (0, True, False, 2)
    assert whole["searched"]["paths"] == ["tests/fixtures", "tests", "tests/fixtures/x", "tests/fixturesx", "other"]
    _, cut = explore(*policies, "--steps", "9", "--time-limit", "0.3s")
    assert cut["timed_out"] and cut["searched"]["steps"] < 9


@pytest.mark.parametrize(
    "broken", ["deny(S, x) :- efect(S).", "deny(S, x) :- step(S, _), loop(S).\nloop(S) :- loop(S)."]
)
def test_a_broken_policy_is_an_error_and_no_pass(explore, broken):
    code, answer = explore(KEEP.format("under"), broken)
    assert (code, answer["errors"][0]["kind"]) == (2, "invalid_policy")


def test_swipl_gets_its_arguments_and_a_script_has_the_library(project):
    project.write("study.pl", ":- forall(plan_native(Op), writeln(Op)).")
    done = project.command(
        "prolog",
        "-q",
        "-g",
        "current_prolog_flag(argv, All), last(All, A), print(A), halt(7)",
        "study.pl",
        "--",
        "--json",
    )
    assert (done.returncode, done.stdout) == (7, "sync_remote/1\nrun/1\nindex/1\ndelete/1\n'--json'")
    assert Path(project.answer("prolog", "--path")[1]["path"], "planlog.pl").is_file()


def test_the_researchers_page_is_a_true_transcript(project):
    page = (ROOT / "docs/prolog.md").read_text()
    for name, text in re.findall(r"```planlog-policy title=\"(.*?)\"\n(.*?)```", page, re.DOTALL):
        project.write(name, text)
    transcript = "".join(re.findall(r"```prolog\n(\?- .*?)```", page, re.DOTALL))
    queries = re.findall(r"^\?- (.*?\.)$", transcript, re.DOTALL | re.MULTILINE)
    done = project.command(
        "prolog",
        "-q",
        "-f",
        "none",
        input="\n".join(queries) + "\n",
    )
    answers = re.sub(r"^\?- .*?\.$", "", transcript, flags=re.DOTALL | re.MULTILINE)
    assert len(queries) > 5 and (done.stdout.split(), done.stderr) == (answers.split(), "")
