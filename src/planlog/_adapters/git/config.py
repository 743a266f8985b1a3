"""git's settings for a repository, read in one call."""

import re
from typing import NamedTuple

from planlog._adapters.git.program import Git


class Setting(NamedTuple):
    key: str
    """With its first and last part in lower case."""
    value: str
    file: str | None


class Config:
    def __init__(self, git: Git) -> None:
        fields = git.ask("config", "--list", "--null", "--show-origin").split("\0")
        self.settings = [_setting(origin, entry) for origin, entry in zip(fields[::2], fields[1::2], strict=False)]

    def all(self, key: str) -> list[str]:
        return [setting.value for setting in self.settings if setting.key == key]

    def last(self, key: str) -> str | None:
        return next(reversed(self.all(key)), None)

    def names(self, section: str, variables: str) -> list[str]:
        """Every NAME for which `section.NAME.variable` is set, where `variables` is a regex."""
        pattern = re.compile(rf"{section}\.(.*)\.(?:{variables})")
        return list(dict.fromkeys(found[1] for setting in self.settings if (found := pattern.fullmatch(setting.key))))


def _setting(origin: str, entry: str) -> Setting:
    key, _, value = entry.partition("\n")
    return Setting(key, value, origin.removeprefix("file:") if origin.startswith("file:") else None)
