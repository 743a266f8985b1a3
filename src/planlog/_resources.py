"""Where the grammar and the Prolog sources are: inside an installed package, or at the top of a checkout."""

import os

_PACKAGE = os.path.dirname(os.path.abspath(__file__))


def resource_path(folder: str, *names: str) -> str:
    installed = os.path.join(_PACKAGE, folder)
    base = installed if os.path.isdir(installed) else os.path.join(os.path.dirname(os.path.dirname(_PACKAGE)), folder)
    return os.path.join(base, *names)


def resource_text(folder: str, *names: str) -> str:
    with open(resource_path(folder, *names), encoding="utf-8") as file:
        return file.read()
