"""Whether a symbol is in the workspace at all. `locate` may overlook a file; a claim of absence may not."""

from planlog._adapters.observe.symbols import languages
from planlog._adapters.observe.symbols.locate import fits
from planlog._adapters.observe.symbols.soundness import PrologFault, broken_line
from planlog._adapters.observe.symbols.sources import whole_word
from planlog._adapters.observe.symbols.symbol import ReadProlog
from planlog._adapters.observe.walk import Walk, as_unicode
from planlog._core.plan import Args
from planlog._core.ports import Roots, View
from planlog._core.problems import PlanError, refusal
from planlog._core.text import is_utf8, line_number, narrowed


def occurrence(
    wanted: Args, roots: Roots, view: View, read_prolog: ReadProlog, prolog_fault: PrologFault
) -> str | None:
    """The first place that fits, as `path:line`. Raises `PlanError` if there is none, but a file could hide one."""
    walk, doubt = Walk(roots, view), None
    for path in walk.files("."):
        if not languages.is_source(path) and not _may_be_script(walk, path):
            continue
        try:
            line = _line_in(wanted, path, narrowed(view.read(path))[0], read_prolog, prolog_fault)
        except PlanError as error:
            if error.errors[0].kind == "setup":
                raise
            doubt = doubt or error.errors[0].message
            continue
        if line:
            return f"{as_unicode(path)}:{line}"
    if walk.unlisted:
        doubt = doubt or f"The folder {walk.unlisted[0]} cannot be read."
    if doubt:
        raise refusal("unsupported", as_unicode(doubt))
    return None


def _may_be_script(walk: Walk, path: str) -> bool:
    return "." not in path.rpartition("/")[2] and walk.start(path, 2) == b"#!"


def _line_in(wanted: Args, path: str, data: bytes, read_prolog: ReadProlog, prolog_fault: PrologFault) -> int | None:
    name = wanted["name"]
    if not name.isascii() and not is_utf8(data):
        raise refusal("unsupported", f"{path} is not UTF-8, so it may hold {name} in another encoding.")
    mentioned = whole_word(name).search(data)
    # A Prolog name that needs quotes can be spelled with escapes.
    if not mentioned and (name.isidentifier() or not languages.is_prolog(path)):
        return None
    if obstacle := languages.obstacle(path, data):
        if not mentioned:
            return None
        raise refusal("unsupported", f"{name} occurs in {path}, which {obstacle}.")
    uses_of = name if wanted.get("occurrence") in ("reference", "any") else None
    for symbol in languages.symbols_in(path, data, read_prolog, uses_of):
        if symbol.name == name and symbol.sound and fits(wanted, path, symbol, loosely=True):
            return line_number(data, symbol.start)
    if mentioned and (line := broken_line(languages.language_of(path), data, prolog_fault)):
        raise refusal("unsupported", f"{name} occurs in {path}, which has a syntax error at line {line}.")
    return None
