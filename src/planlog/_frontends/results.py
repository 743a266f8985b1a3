"""What a step found or printed, as text for people."""

from planlog._core.effects import Json
from planlog._core.reports import StepReport
from planlog._core.text import counted

_KIND_MARKS = {"folder": "/", "link": "@"}


def result_text(step: StepReport, streamed: bool = False) -> str:
    """`streamed` says that a command's output has been shown as it came."""
    result = step.result or {}
    cut = "\n(cut short)" if result.get("truncated") else ""
    match step.op, result:
        case "run/1", {"stdout": str(stdout), "stderr": str(stderr)}:
            from planlog._frontends.live_output import OutputFilter

            plain = OutputFilter(colour=False)
            return "" if streamed else plain.feed((stdout + stderr).encode(errors="replace")) + plain.close()
        case ("read/1", {"text": str(text)}) | ("diff/2", {"unified": str(text)}):
            return (text or "(nothing)") + cut
        case "read/1", {"entries": [*entries]} if all(isinstance(entry, dict) for entry in entries):
            lines = [f"{entry.get('path')}{_KIND_MARKS.get(str(entry.get('kind')), '')}" for entry in entries]
            return ("\n".join(lines) or "(nothing)") + cut
        case "search/2", {"matches": [*matches]} if all(isinstance(found, dict) for found in matches):
            return ("\n".join(_match_lines(matches)) or "(no match)") + cut
        case "search/2", {"files": [*files]}:
            return ("\n".join(map(str, files)) or "(no match)") + cut
        case "locate/1", {"places": [*places]}:
            return "\n".join(map(_place_line, places)) or "(no place)"
        case "locate/1", _:
            return _place_line(result)
        case "index/1", {"files": int(files), "symbols": int(symbols), "parsed": int(parsed)}:
            return f"{counted(symbols, 'symbol')} in {counted(files, 'file')}; {parsed:,} read anew"
        case "validate/1", {"requirements": [*requirements]} if all(isinstance(each, dict) for each in requirements):
            return "\n".join(map(_requirement_line, requirements))
    return ""


def _match_lines(matches: list[Json]) -> list[str]:
    """As grep shows them: a line of context has dashes, and no line stands twice."""
    shown: dict[tuple[str, str], str] = {}
    for found in matches:
        path, line = found.get("path"), found.get("line")
        match found:
            case {"line": int(line), "before": [*before], "after": [*after]}:
                for at, text in enumerate([*before, "", *after], line - len(before)):
                    shown.setdefault((str(path), str(at)), f"{path}-{at}- {text}")
        shown[str(path), str(line)] = f"{path}:{line}: {found.get('text')}"
    return list(shown.values())


def _place_line(place: object) -> str:
    match place:
        case {"span": {"file": file}, "line": line, "name": name, "kind": kind}:
            return f"{file}:{line}: {kind or 'reference'} {name}"
    return ""


def _requirement_line(row: Json) -> str:
    line = f"{row.get('id')}{' (optional)' * bool(row.get('optional'))}: {row.get('status')}"
    return f"{line}. {row['detail']}" if row.get("detail") else line
