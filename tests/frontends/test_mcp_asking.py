"""With --ask, a yes releases what was shown, and nothing else releases anything."""

import pytest
from mcp.types import ElicitResult, ErrorData
from support.mcp_clients import KEEP, YES, Person, awaited, call, in_process, until

from planlog._frontends.mcp.asking import LONGEST_REVIEW

both_eras = pytest.mark.parametrize("mode", ["auto", "legacy"])
STAGED = "out = run([printf, f]). delete(expr(field(input(out), stdout)))."


@awaited
async def test_the_review_shows_effects_diff_and_pins_with_control_characters_visible(project):
    project.write("a.txt", "old\n")
    person = Person(ElicitResult(action="decline"))
    plan = "edit('a.txt', \"new\\e[2K\\u202e\\r\"). run([touch, 'made.sh']). run([sh, 'made.sh'])."
    async with in_process(project, ask=True, elicitation_callback=person) as client:
        report = await call(client, "typed_plan_execute", plan=plan)
    [shown] = person.shown
    assert shown.replace("\n", "").isprintable() and "+new\\x1b[2K\\u202e\\r" in shown
    for part in (report["run"], "edit@a.txt", "-old", "Unpinned", "Release 3 effects and run?"):
        assert part in shown


@both_eras
@pytest.mark.parametrize(
    "answer",
    [
        ElicitResult(action="decline", content={"release": True}),
        ElicitResult(action="accept", content={"release": False, "keep_commands": True, "reason": " "}),
        ElicitResult(action="accept"),
        ElicitResult(action="accept", content={"release": False}),
        ElicitResult(action="accept", content={"release": "false"}),
    ],
)
@awaited
async def test_anything_but_a_yes_leaves_the_run_held(project, mode, answer):
    project.write("f")
    async with in_process(project, ask=True, mode=mode, elicitation_callback=Person(answer)) as client:
        report = await call(client, "typed_plan_execute", plan="delete(f).")
    assert (report["status"], project.exists("f"), project.operator().releases()) == ("held", True, [])
    assert "did not release" in report["next"]["advice"]


@pytest.mark.parametrize(
    ("answer", "cause"),
    [(ErrorData(code=-32603, message="no window"), "no window"), (ElicitResult(action="cancel"), "closed")],
)
@awaited
async def test_a_dialog_that_fails_or_is_closed_is_not_a_persons_no(project, answer, cause):
    project.write("f")
    async with in_process(project, ask=True, mode="legacy", elicitation_callback=Person(answer)) as client:
        report = await call(client, "typed_plan_execute", plan="delete(f).")
    advice = report["next"]["advice"]
    assert report["status"] == "held" and cause in advice and "nobody has said yes or no" in advice


@both_eras
@awaited
async def test_a_reason_declines_the_run_and_reaches_the_agent(project, mode):
    project.write("f")
    person = Person(ElicitResult(action="accept", content={"release": False, "reason": "Move it instead."}))
    async with in_process(project, ask=True, mode=mode, elicitation_callback=person) as client:
        report = await call(client, "typed_plan_execute", plan="delete(f).")
    [error] = report["errors"]
    assert (report["status"], error["kind"], project.exists("f")) == ("aborted", "declined", True)
    assert "Move it instead." in error["message"] and "Move it instead." in report["next"]["advice"]


@awaited
async def test_a_no_from_the_terminal_outranks_the_open_dialog_and_its_reason_reaches_the_agent(project):
    project.write("f")
    person = Person(meanwhile=lambda: project.operator().decline(None, "Keep f."))
    async with in_process(project, ask=True, elicitation_callback=person) as client:
        report = await call(client, "typed_plan_execute", plan="delete(f).")
        later = [await call(client, tool, run=report["run"]) for tool in ("run_status", "run_resume")]
    assert all(each["status"] == "aborted" and "Keep f." in each["next"]["advice"] for each in (report, *later))
    assert project.exists("f") and project.operator().releases() == []


@awaited
async def test_kept_commands_are_on_a_short_lease_which_is_renewed_unless_a_person_revoked_it(project, monkeypatch):
    person, operator = Person(KEEP), project.operator()
    async with in_process(project, ask=True, elicitation_callback=person) as client:
        await call(client, "typed_plan_execute", plan="run([true, a]). run([true, b]).")
        kept, withdrawn = operator.releases()
        operator.revoke(withdrawn)
        monkeypatch.setattr("planlog._frontends.cli.dialog.LEASE_SECONDS", 86_400)
        checked = await call(client, "plan_check", plan="run([true, a]). run([true, b]).")
    [renewed] = [release for release in operator.releases() if release.state == "active"]
    assert kept.expires - kept.created == 3_600_000 and (renewed.target, renewed.expires > kept.expires) == (
        "true a",
        True,
    )
    assert [check["pass"] for check in checked["checks"]] == [True, False]


@awaited
async def test_a_held_plan_that_does_not_fit_leads_with_that_and_asks_nobody(project):
    project.write("f", "text")
    person = Person()
    async with in_process(project, ask=True, elicitation_callback=person) as client:
        plan = {"plan": "delete(f). edit(match(g, old), new)."}
        results = [await client.call_tool(tool, plan) for tool in ("plan_check", "typed_plan_execute")]
        results.append(await client.call_tool("run_status", {}))
        doubtful = await client.call_tool("plan_check", {"plan": "run([touch, g]). edit(match(g, old), new)."})
    for result in results:
        report = result.structured_content
        assert (result.is_error, report["status"], report["next"]["commands"]) == (True, "held", [])
        assert "There is no file g." in result.content[0].text[:200]
    assert person.shown == [] and not doubtful.is_error


@awaited
async def test_progress_only_rises_and_goes_on_while_the_dialog_is_open(project, monkeypatch):
    monkeypatch.setattr("planlog._frontends.mcp.progress.QUIET_SECONDS", 0.01)
    project.write("f")
    heard = []

    async def listen(done, total, message):
        heard.append((done, total, message))

    async def slow_person(context, question):
        before = len(heard)
        await until(lambda: sum("waiting for the person" in message for *_, message in heard[before:]) >= 3)
        return YES

    async with in_process(project, ask=True, mode="legacy", elicitation_callback=slow_person) as client:
        arguments = {"plan": STAGED, "staged": True}
        result = await client.call_tool("typed_plan_execute", arguments, progress_callback=listen)
    figures = [done for done, _, _ in heard]
    assert result.structured_content["pass"] and figures == sorted(set(figures))
    assert all(done <= total for done, total, _ in heard)


@both_eras
@pytest.mark.parametrize(("ask", "has_dialogs"), [(False, True), (True, False)])
@awaited
async def test_it_takes_both_the_flag_and_a_client_with_dialogs(project, mode, ask, has_dialogs):
    project.write("f")
    person = Person()
    async with in_process(project, ask=ask, mode=mode, elicitation_callback=person if has_dialogs else None) as client:
        report = await call(client, "typed_plan_execute", plan="delete(f).")
    assert (report["status"], len(report["next"]["commands"]), person.shown) == ("held", 1, [])


@both_eras
@awaited
async def test_a_yes_does_not_cover_what_changed_while_the_dialog_was_open(project, mode):
    project.write("f", "draft\n")
    seen = []
    person = Person(meanwhile=lambda: (seen.append(project.read("f")), project.write("f", "a day's work\n")))
    async with in_process(project, ask=True, mode=mode, elicitation_callback=person) as client:
        report = await call(client, "typed_plan_execute", plan="delete(f).")
    first, second = person.shown
    assert "-draft" in first and "-a day's work" in second and seen == ["draft\n", "a day's work\n"]
    assert (report["status"], len(project.operator().runs())) == ("completed", 1)


@both_eras
@awaited
async def test_a_staged_run_asks_again_when_its_target_is_known(project, mode):
    project.write("f")
    person = Person()
    async with in_process(project, ask=True, mode=mode, elicitation_callback=person) as client:
        unstaged = await call(client, "typed_plan_execute", plan=STAGED)
        assert (person.shown, unstaged["next"]["commands"]) == ([], []) and "staged" in unstaged["next"]["advice"]
        report = await call(client, "typed_plan_execute", plan=STAGED, staged=True)
    assert (report["status"], ["delete@f" in shown for shown in person.shown]) == ("completed", [False, True])


@awaited
async def test_a_yes_releases_only_the_steps_that_hold_the_run(project):
    project.write("f"), project.write("g")
    authority = {"releases": [("delete", "f")]}
    async with in_process(project, ask=True, authority=authority, elicitation_callback=Person()) as client:
        assert (await call(client, "typed_plan_execute", plan="delete(f). delete(g)."))["pass"]
    assert [release.target for release in project.operator().releases()] == ["g"]


@awaited
async def test_a_review_is_never_cut_to_fit_a_dialog(project):
    person = Person()
    async with in_process(project, ask=True, elicitation_callback=person) as client:
        report = await call(client, "create", path="f", content="a line of text\n" * (LONGEST_REVIEW // 10))
    assert (report["status"], person.shown) == ("held", []) and "too long" in report["next"]["advice"]


@awaited
async def test_an_answer_counts_once_and_only_for_its_own_call(project):
    project.write("f"), project.write("g")
    async with in_process(project, ask=True, elicitation_callback=Person()) as client:

        async def send(plan, token=None):
            answer = {"request_state": token, "input_responses": {"release": YES}}
            return await client.session.call_tool(
                "typed_plan_execute", {"plan": plan}, allow_input_required=True, **answer
            )

        asked = await send("delete(f).")
        assert (await send("delete(g).", asked.request_state)).is_error
        assert (await send("delete(f).", "unknown")).is_error and project.operator().releases() == []
        asked = await send("delete(f).")
        assert [(await send("delete(f).", asked.request_state)).is_error for _ in range(2)] == [False, True]
    assert (project.exists("f"), project.exists("g"), len(project.operator().releases())) == (False, True, 1)
