"""Unified diffs, as git writes them."""

from collections.abc import Mapping, Sequence

from planlog._core.hunks import hunks
from planlog._core.masking import holds_secrets
from planlog._core.patches import CUT, fit_to_show, joined
from planlog._core.text import counted, narrowed

_MOST_COPIES = 500


def unified(
    before: bytes | None,
    after: bytes | None,
    left: str,
    right: str | None = None,
    *,
    header: str = "",
    written: Sequence[str] | None = None,
    known_as: Sequence[str] = (),
) -> str:
    """The diff between two versions of a file, bounded and without secrets. None is a file that does not exist.

    `written` is the text that a plan states for this change, which is never masked. `known_as` has other names of
    the file, which may say that it holds secrets.
    """
    if before == after:
        return ""
    body = hunks(narrowed(before or b"")[0], narrowed(after or b"")[0])
    names = f"--- {_label(f'a/{left}', before)}\n+++ {_label(f'b/{right or left}', after)}\n"
    if body or None not in (before, after):
        secret = any(map(holds_secrets, (left, right or left, *known_as)))
        return fit_to_show(header + names + body, written, holds_secrets=secret)
    # An empty file has no hunk, so only git's own header can tell of it. The blank line ends that header.
    old_mode, new_mode = (None if data is None else "100644" for data in (before, after))
    return f"{header or git_header(left, right or left, old_mode, new_mode)}{names}\n"


def git_header(left: str, right: str, old_mode: str | None, new_mode: str | None, verb: str = "rename") -> str:
    """What only git's form of a diff can say: modes, and a `rename` or a `copy`. None is a file that does not exist."""
    header = f"diff --git {quoted(f'a/{left}')} {quoted(f'b/{right}')}\n"
    if old_mode is None or new_mode is None:
        return header + f"{'deleted' if old_mode else 'new'} file mode {old_mode or new_mode}\n"
    if old_mode != new_mode:
        header += f"old mode {old_mode}\nnew mode {new_mode}\n"
    if left != right:
        header += f"similarity index 100%\n{verb} from {quoted(left)}\n{verb} to {quoted(right)}\n"
    return header


def copy_diff(source: str, path: str, modes: Mapping[str, str]) -> str:
    """`modes` has git's mode for each file, by its old path."""
    headers = [
        git_header(old, path + old.removeprefix(source), mode, mode, "copy") + "\n"
        for old, mode in list(modes.items())[:_MOST_COPIES]
    ]
    left = len(modes) - len(headers)
    return joined([*headers, f"{CUT} before {counted(left, 'more file')} of the same folder.)\n" if left else ""])


def quoted(name: str) -> str:
    """git's quoting. A line break in a name must not be able to pass for a line of the diff."""
    return name if _is_plain(name) else '"' + "".join(map(_escaped, name)) + '"'


def _is_plain(text: str) -> bool:
    return text.isprintable() and '"' not in text and "\\" not in text


def _escaped(character: str) -> str:
    if _is_plain(character):
        return character
    return "".join(f"\\{byte:03o}" for byte in character.encode(errors="surrogateescape"))


def _label(name: str, data: bytes | None) -> str:
    """A tab marks the end of a name that has spaces."""
    return "/dev/null" if data is None else quoted(name) + "\t" * (" " in name)
