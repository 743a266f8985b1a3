"""With --ask, a yes releases what was shown, and nothing else releases anything."""

import pytest
from mcp.types import ElicitResult, ErrorData
from support.mcp_clients import YES, Person, awaited, call, in_process

from planlog._frontends.mcp.asking import LONGEST_REVIEW

both_eras = pytest.mark.parametrize("mode", ["auto", "legacy"])
STAGED = "out = run([printf, f]). delete(expr(field(input(out), stdout)))."


@awaited
async def test_the_review_shows_effects_diff_and_limits_with_control_characters_visible(project):
    project.write("a.txt", "old\n")
    person = Person(ElicitResult(action="decline"))
    plan = "edit('a.txt', \"new\\e[2K\\u202e\\r\"). run([touch, 'made.sh']). run([sh, 'made.sh'])."
    async with in_process(project, ask=True, elicitation_callback=person) as client:
        report = await call(client, "typed_plan_execute", plan=plan)
    [shown] = person.shown
    assert shown.replace("\n", "").isprintable() and "+new\\x1b[2K\\u202e\\r" in shown
    for part in (report["run"], "edit@a.txt", "-old", "Cannot be undone", "Unpinned", "Release 3 effects and run?"):
        assert part in shown


@both_eras
@pytest.mark.parametrize(
    "answer",
    [
        ElicitResult(action="decline", content={"release": True}),
        ElicitResult(action="cancel"),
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


@awaited
async def test_a_dialog_that_fails_leaves_the_run_held(project):
    project.write("f")
    broken = Person(ErrorData(code=-32603, message="no window"))
    async with in_process(project, ask=True, mode="legacy", elicitation_callback=broken) as client:
        assert (await call(client, "typed_plan_execute", plan="delete(f)."))["status"] == "held"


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
