"""The knowledge base for those who study it: a search for holes in a policy, and a way into plain Prolog."""

from collections.abc import Callable, Sequence

from planlog._api.arguments import PolicySource, options_of
from planlog._api.language import format_plan
from planlog._kb import explore as search
from planlog._kb.explore import Exploration, Space
from planlog._kb.installation import find_installation
from planlog._resources import resource_path

__all__ = ["Exploration", "Space", "explore", "library_folder", "prolog_command"]


def explore(
    policy: PolicySource, against: PolicySource, steps: int, seconds: float, progress: Callable[[int, int], None]
) -> Exploration:
    """The shortest plan that `policy` does not deny and `against` does."""
    [lenient], [strict] = (options_of(None, source, False).policies for source in (policy, against))
    found = search.explore(lenient, strict, steps, seconds, progress)
    return found._replace(plan=found.plan and format_plan(found.plan))


def library_folder() -> str:
    return resource_path("prolog")


def prolog_command(arguments: Sequence[str]) -> list[str]:
    library = ["-p", f"library={library_folder()}", "-s", resource_path("prolog", "planlog.pl")]
    return [find_installation().program, *library, *arguments]
