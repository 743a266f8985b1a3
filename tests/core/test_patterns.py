import re
from pathlib import Path

ROOT = Path(__file__).parents[2]


def test_a_group_that_is_repeated_possessively_is_atomic():
    """Python before 3.11.5, as on Debian 12, keeps what the last and failed round of any other group has read."""
    sources = [ROOT / "grammar/plan.lark", *(ROOT / "src").rglob("*.py")]
    lines = [line for path in sources for line in path.read_text(encoding="utf-8").splitlines()]
    repeats = {line: len(re.findall(r"\)[*+?]\+", line)) for line in lines}
    assert any(repeats.values()) and [line for line, count in repeats.items() if count > line.count("(?>")] == []
