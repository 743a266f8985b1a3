"""What a step found or printed, as text for people."""

from planlog._core.effects import Json
from planlog._core.reports import StepReport
from planlog._core.text import counted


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
        case "search/2", {"matches": [*matches]} if all(isinstance(found, dict) for found in matches):
            lines = [f"{found.get('path')}:{found.get('line')}: {found.get('text')}" for found in matches]
            return ("\n".join(lines) or "(no match)") + cut
        case "locate/1", {"span": {"file": file}, "line": line, "name": name, "kind": kind}:
            return f"{file}:{line}: {kind or 'reference'} {name}"
        case "index/1", {"files": int(files), "symbols": int(symbols), "parsed": int(parsed)}:
            return f"{counted(symbols, 'symbol')} in {counted(files, 'file')}; {parsed:,} read anew"
        case "validate/1", {"requirements": [*requirements]} if all(isinstance(each, dict) for each in requirements):
            return "\n".join(map(_requirement_line, requirements))
    return ""


def _requirement_line(row: Json) -> str:
    line = f"{row.get('id')}{' (optional)' * bool(row.get('optional'))}: {row.get('status')}"
    return f"{line}. {row['detail']}" if row.get("detail") else line
