"""Warnings about rules that hold less than they seem to."""

import posixpath
from collections.abc import Iterator, Sequence
from contextlib import suppress
from unicodedata import normalize

from planlog._core.policies import INEFFECTIVE, Outline
from planlog._core.ports import View
from planlog._core.problems import PlanError, Problem
from planlog._core.runs import Run
from planlog._engine.case import open_effects, outlines
from planlog._engine.ports import Ports
from planlog._engine.steps import StepPreview

_MOST_NAMED = 5


def doubts(ports: Ports, root: Run, previews: Sequence[StepPreview]) -> Iterator[Problem]:
    policies = outlines(ports, root)
    for policy in policies:
        yield from policy.warnings
        yield from _other_forms(ports, policy, previews)
        yield from _behind_links(ports.here.workspace.view(), policy) if ports.local else ()
    if any(policy.hides for policy in policies):
        yield from _not_hidden(ports, root, previews)


def _other_forms(ports: Ports, policy: Outline, previews: Sequence[StepPreview]) -> Iterator[Problem]:
    """An accented letter can be one character or two, and a rule tells them apart although no reader can."""
    if not policy.foreign:
        return
    touched = (text for seen in previews for text in (*seen.footprint.reads, *seen.footprint.writes))
    names = {
        text for text in (*touched, *(each.target or "" for _, each in open_effects(previews))) if not text.isascii()
    }
    view = ports.here.workspace.view() if ports.local else None

    def is_met(text: str) -> bool:
        fixed = max(text.replace("?", "*").split("*"), key=lambda piece: not piece.isascii())
        on_disk = view is not None and len(text) < 200 and view.kind(view.resolve(text, follow=False).lstrip("/"))
        return bool(on_disk) or any(fixed in name for name in names)

    for text, position in policy.foreign.items():
        twins = {normalize(form, text) for form in ("NFC", "NFD")} - {text}
        if any(map(is_met, twins)) or (normalize("NFC", text) != text and not is_met(text)):
            message = f"{text} is {text!a} here, which does not match the same name in its other Unicode form."
            yield Problem(INEFFECTIVE, message, f"Name that form too: {min(twins)!a}.", position=position)


def _behind_links(view: View, policy: Outline) -> Iterator[Problem]:
    for path in policy.paths:
        with suppress(PlanError, UnicodeError):
            real = view.resolve(path, follow=True)
            is_missed = real != posixpath.normpath(path) and real not in policy.paths
            if is_missed and not real.startswith("/") and not view.conceals(real):
                message = f"{path} leads to {real}. A rule on it misses a step that names {real}, and what commands do."
                yield Problem(INEFFECTIVE, message, f"Name {real} in the rule too.")


def _not_hidden(ports: Ports, root: Run, previews: Sequence[StepPreview]) -> Iterator[Problem]:
    opaque = [seen for seen, planned in open_effects(previews) if planned.preview and planned.preview.opaque]
    commands = [seen for seen, planned in open_effects(previews) if ports.knowledge.meaning(planned.op).host_options]
    if commands and root.options.unconfined:
        message = "An unconfined command can read and change the files that the policy hides."
        yield commands[0].placed(Problem(INEFFECTIVE, message, "Run it without --unconfined."))
    if ports.local and (held := ports.here.workspace.hidden_in_history(far_back=bool(opaque))):
        named = ", ".join(held[:_MOST_NAMED]) + ", …" * (len(held) > _MOST_NAMED)
        message = f"The policy hides {named}, but git has a copy, which a command can read and a push can send."
        yield Problem(
            INEFFECTIVE, message, "Treat what was committed as known: replace the secret, and untrack the file."
        )
