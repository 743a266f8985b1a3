"""A frozen spec: what must be true afterwards. It grants nothing."""

from typing import Any, NamedTuple, Self

from planlog._core.effects import Json
from planlog._core.fingerprints import fingerprint
from planlog._core.plan import Args

_REQUIREMENT_KEYS = ("id", "kind", "args", "optional", "established")
"""A spec's fingerprint covers them, so none may be renamed."""


class Requirement(NamedTuple):
    id: str
    kind: str
    args: Args
    optional: bool = False
    established: bool = False

    @property
    def command(self) -> Args | None:
        """The arguments of the `run` effect that observing it takes, if it takes one."""
        if "argv" not in self.args:
            return None
        return {("command" if key == "argv" else key): value for key, value in self.args.items()}


class Spec(NamedTuple):
    subject: str
    requirements: tuple[Requirement, ...]
    forbidden: tuple[str, ...] = ()
    """The effects that no plan that validates against it may have."""

    @property
    def fingerprint(self) -> str:
        return fingerprint("spec", self.to_json())

    def to_json(self) -> dict[str, Any]:
        requirements = [dict(zip(_REQUIREMENT_KEYS, requirement, strict=True)) for requirement in self.requirements]
        return {"subject": self.subject, "requirements": requirements, "forbidden": list(self.forbidden)}

    @classmethod
    def from_json(cls, value: Json) -> Self:
        requirements = tuple(Requirement(*(each[key] for key in _REQUIREMENT_KEYS)) for each in value["requirements"])
        return cls(value["subject"], requirements, tuple(value["forbidden"]))
