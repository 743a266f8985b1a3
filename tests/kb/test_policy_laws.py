"""The engine rearranges rules and stores reach as sets. A plain left-to-right search must still agree with it."""

import random

from support.policies import denied, ruling, step

from planlog._kb.policy import StatedPlan, read_policy, rule

OPS = ("edit", "run", "read")


def random_steps(dice):
    steps = []
    for index in range(dice.randint(1, 9)):
        requires = [other for other in range(index) if dice.random() < 0.35]
        sources = [other for other in requires if dice.random() < 0.6]
        steps.append(step(index, f"{dice.choice(OPS)} a", requires, sources))
    return steps


def random_body(dice, bound, depth):
    """Goals as tuples. A variable that starts inside a negation or a choice is not used after it."""
    bound, body = list(bound), []
    for _ in range(dice.randint(1, 4)):
        roll, old = dice.random(), dice.choice(bound)
        other = dice.choice([*bound, f"V{dice.getrandbits(40)}", f"V{dice.getrandbits(40)}"])
        if roll < 0.25 and depth:
            body.append(("not", random_body(dice, bound, depth - 1)))
        elif roll < 0.33 and depth:
            body.append(("or", random_body(dice, bound, depth - 1), random_body(dice, bound, depth - 1)))
        elif roll < 0.6:
            body.append(("step", other, dice.choice(OPS)))
            bound.append(other)
        else:
            body.append((dice.choice(["after", "flows"]), *dice.sample([old, other], 2)))
            bound.append(other)
    return body


def written(body):
    def goal(name, *parts):
        if name == "not":
            return f"\\+ ({written(parts[0])})"
        return f"({written(parts[0])} ; {written(parts[1])})" if name == "or" else f"{name}({', '.join(parts)})"

    return ", ".join(goal(*each) for each in body)


def tables(steps):
    def reach(index, field):
        return {far for near in getattr(steps[index], field) for far in (near, *reach(near, field))}

    everyone = range(len(steps))
    return {
        "step": [(index, steps[index].op) for index in everyone],
        "after": [(late, early) for late in everyone for early in reach(late, "requires")],
        "flows": [(early, late) for late in everyone for early in reach(late, "sources")],
    }


def holds(body, values, facts):
    if not body:
        return True
    (name, *parts), *rest = body
    if name == "not":
        return not holds(parts[0], values, facts) and holds(rest, values, facts)
    if name == "or":
        return any(holds(branch, values, facts) for branch in parts) and holds(rest, values, facts)
    for row in facts[name]:
        tried = dict(values)
        fits = all(tried.setdefault(part, value) == value for part, value in zip(parts, row, strict=True))
        if fits and holds(rest, tried, facts):
            return True
    return False


def test_the_engine_agrees_with_a_plain_search():
    dice, fired = random.Random(6), 0
    for _ in range(400):
        steps, body = random_steps(dice), random_body(dice, ["S"], 2)
        facts, goals, ops = tables(steps), written(body), {op: op for op in OPS}
        expected = [index for index in range(len(steps)) if holds(body, {"S": index, **ops}, facts)]
        assert denied(f"deny(S, x) :- step(S, _), {goals}.", steps) == expected, goals
        assert denied(f"deny(S, x) :- after(S, _), {goals}.", steps) == [at for at in expected if steps[at].requires]
        answer = ruling(f"issue(S) :- step(S, _), helper(S). helper(S) :- {goals}.", steps)
        assert list(answer.issued) == expected, goals
        fired += 0 < len(expected) < len(steps)
    assert fired > 50


REVISED_RULES = r"""
deny(S, x) :- writes(S, a), \+ reads(S, b).
deny(S, x) :- step(S, _), after(S, E), writes(E, b), writes(S, c).
deny(S, x) :- step(S, edit), \+ fine(S, S).   fine(_, T) :- \+ writes(T, c).
deny(S, x) :- step(S, edit), flows(E, S), bad(E).   bad(E) :- writes(E, a).
deny(S, x) :- step(S, edit), chain(S).   chain(S) :- writes(S, b), after(S, E), (writes(E, a) ; chain(E)).
deny(S, x) :- step(S, run), \+ (after(S, E), step(E, edit), \+ writes(E, _)), after(S, F), writes(F, _).
deny(S, x) :- writes(S, _), count(P, writes(_, P), N), N > 2.
deny(_, x) :- writes(A, c), writes(B, c), A \= B.
issue(S) :- step(S, _), \+ (after(S, E), writes(E, a)).
""".strip().splitlines()


def test_asking_about_what_changed_gives_what_asking_about_all_does():
    dice, denials = random.Random(7), dict.fromkeys(REVISED_RULES, 0)
    for text in REVISED_RULES * 25:
        policy = read_policy(text, "rules.pl")
        steps = [each._replace(reads=(), writes=()) for each in random_steps(dice)]
        history = [list(steps)]
        for at in dice.sample(range(len(steps)), len(steps)):
            steps[at] = steps[at]._replace(writes=(dice.choice("abc"),), reads=(dice.choice("ab"),))
            history.append((at, steps[at], rule(policy, steps)))
        steps = history.pop(0)
        stated = StatedPlan(steps)
        assert not stated.rule(policy).denials
        for at, facts, whole in history:
            steps[at], asked = facts, dice.randrange(len(steps))
            if dice.random() < 0.1:
                rule(policy, steps[:1])  # Another plan comes in between.
            revised = stated.revise(policy, [at], [asked])
            assert (revised.denials, revised.issued.get(asked)) == (whole.denials, whole.issued.get(asked)), text
            if whole.denials:
                denials[text] += 1
                break
    assert all(count for text, count in denials.items() if text.startswith("deny"))
