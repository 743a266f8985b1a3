"""A complete agent loop: propose, check, send errors back, release, run, and plan again after a failure.

    python examples/agent_loop.py --model NAME --model-url URL "Make the tests pass"

It works in the current folder, and asks before it changes anything. It needs the extra `models`.
"""

import argparse
import json
import os
import sys

import httpx2

import planlog

CAPABILITIES = ["read", "search", "locate", "edit", "create", "run"]
ROUNDS = 10
RULES = "Answer with one plan. You are told what came of it. Answer DONE, and nothing else, when the task is done."


def solve(task, propose, approve, folder="."):
    """True once the model says that it is done. `propose` answers a conversation, and `approve` judges a review."""
    workspace = planlog.Workspace(folder, capabilities=CAPABILITIES)
    # The model's words only ever reach the workspace. The operator acts for the person.
    operator = planlog.Operator(folder, capabilities=CAPABILITIES)
    conversation = [
        {"role": "system", "content": f"{planlog.prompt(CAPABILITIES)}\n{RULES}"},
        {"role": "user", "content": task},
    ]
    for _ in range(ROUNDS):
        plan = propose(conversation)
        if plan.strip() == "DONE":
            return True
        report = workspace.check(plan)
        if report.status == "held":
            report = operator.review(plan)
        if report.status == "held" and report.needed:
            if not approve(report):
                return False
            # Releasing the review itself pins what was shown, even if a file has changed since.
            operator.release(report)
            report = workspace.check(plan)
        if report.passed:
            report = workspace.run(plan)
        if report.status in ("indeterminate", "unavailable", "busy"):
            print(printable(f"A person has to look at this: {outcome(report)}"))
            return False
        conversation += [{"role": "assistant", "content": plan}, {"role": "user", "content": outcome(report)}]
    return False


def outcome(report):
    """What a model needs in order to go on: the faults, and what each step gave."""
    return json.dumps(
        {
            "status": report.status,
            "errors": [problem.to_json() for problem in report.errors],
            "uncovered": [f"{check.name}: {check.detail}" for check in report.checks if not check.passed],
            "steps": [{"id": step.id, "status": step.status, "result": step.result} for step in report.steps],
        }
    )


def ask_person(review):
    print(printable(review.diff))
    for effect, target in review.needed:
        print(printable(f"  {effect}@{target}"))
    print("Release these? [y/N] ", end="", flush=True)
    return sys.stdin.readline().strip().lower() == "y"


def printable(text):
    """A model's text must not be able to move the cursor and hide part of a review."""
    return "".join(mark if mark.isprintable() or mark in "\n\t" else ascii(mark)[1:-1] for mark in text)


def main(arguments=None):
    parser = argparse.ArgumentParser(description="Have a model carry out a task in the current folder.")
    parser.add_argument("task")
    parser.add_argument("--model", required=True)
    parser.add_argument("--model-url", required=True)
    given = parser.parse_args(arguments)
    headers = {"authorization": f"Bearer {os.environ.get('PLANLOG_MODEL_KEY') or 'none'}"}
    with httpx2.Client(base_url=given.model_url, headers=headers, timeout=300) as client:

        def propose(conversation):
            response = client.post("chat/completions", json={"model": given.model, "messages": conversation})
            reply = response.raise_for_status().json()["choices"][0]
            if reply["finish_reason"] != "stop":
                sys.exit("The model was cut off, and half a plan may still look like a plan.")
            return reply["message"]["content"] or ""

        done = solve(given.task, propose, ask_person)
    print("Done." if done else "Stopped before the task was done.")
    return 0 if done else 1


if __name__ == "__main__":
    sys.exit(main())
