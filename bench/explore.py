"""How many plans a second `explore` compares, against a Python loop that asks `planlog.check` about each."""

import itertools
import time
from pathlib import Path

import planlog
from planlog._api.research import explore

POLICIES = Path(__file__).parents[1] / "examples" / "policies"
SECONDS = 3
STEPS = ["edit('app.py', x)", "delete(tests)", "read('.env')", "run([pytest, '-q'])", "sync_remote(push(origin, main))"]


def in_prolog(policy: Path) -> float:
    start = time.perf_counter()
    return explore(policy, policy, 6, SECONDS, lambda *_: None).tried / (time.perf_counter() - start)


def in_python(policy: Path) -> float:
    start, tried = time.perf_counter(), 0
    for steps in itertools.cycle(itertools.product(STEPS, repeat=3)):
        if time.perf_counter() - start > SECONDS:
            break
        plan, tried = planlog.parse(". ".join(steps)), tried + 1
        # As explore does, it asks the second policy only about a plan that the first denies.
        if not planlog.check(plan, "plan", policy=policy):
            planlog.check(plan, "plan", policy=policy)
    return tried / (time.perf_counter() - start)


def main() -> None:
    for each in sorted(POLICIES.glob("*.pl")):
        ours, loop = in_prolog(each), in_python(each)
        rates = f"{ours:,.0f} plans a second, a Python loop {loop:,.0f}"
        print(f"explore, {each.name}: {ours / loop:.3g}x as fast ({rates})")


if __name__ == "__main__":
    main()
