"""Find SWI-Prolog. pyswip's own search tries the current folder, and a wrong home aborts the process."""

import os
import shutil
import subprocess
import sys
from typing import NamedTuple

from planlog._core.problems import PlanError, refusal

_OLDEST_VERSION = 90004
_HOW_TO_INSTALL = """\
Install SWI-Prolog 9.0.4 or later, and put swipl first on the PATH or name it in PLANLOG_SWIPL.
Debian 12, Ubuntu 24.04 or later: sudo apt-get install swi-prolog-nox
Ubuntu 22.04, whose own is too old: sudo add-apt-repository ppa:swi-prolog/stable, then the same
macOS: brew install swi-prolog
Any system: conda install -c conda-forge swi-prolog"""


class Installation(NamedTuple):
    program: str
    library: str
    home: str


def find_installation() -> Installation:
    program = _find_program()
    _require_usable_folder()
    variables = _runtime_variables(program)
    number = int(variables["PLVERSION"]) if variables.get("PLVERSION", "").isdigit() else 0
    if 0 < number < _OLDEST_VERSION:
        version = f"{number // 10000}.{number // 100 % 100}.{number % 100}"
        raise not_installed(f"SWI-Prolog {version} at {program} is too old.")
    library, home = variables.get("PLLIBSWIPL", ""), variables.get("PLBASE", "")
    if not (os.path.isfile(library) and os.path.isfile(os.path.join(home, "boot.prc"))):
        raise not_installed(f"{program} does not lead to SWI-Prolog's shared library and home folder.")
    return Installation(program, library, home)


def not_installed(message: str) -> PlanError:
    return refusal("setup", message, _HOW_TO_INSTALL)


def _find_program() -> str:
    if named := os.environ.get("PLANLOG_SWIPL"):
        return named
    # A relative entry of PATH would find a program of the workspace's.
    folders = [folder for folder in os.get_exec_path() if os.path.isabs(folder)]
    found = shutil.which("swipl", path=os.pathsep.join([*folders, os.path.dirname(sys.executable)]))
    if found is None:
        raise not_installed("SWI-Prolog was not found, and planlog decides nothing without it.")
    return found


def _require_usable_folder() -> None:
    try:
        os.getcwdb().decode()
    except (OSError, UnicodeDecodeError) as error:
        message = "SWI-Prolog cannot start in a folder that is gone, or whose name is not UTF-8."
        raise refusal("setup", message, "Go to another folder, and name the workspace with --workspace.") from error


def _runtime_variables(program: str) -> dict[str, str]:
    environment = {name: value for name, value in os.environ.items() if name not in ("SWI_HOME_DIR", "SWIPL")}
    try:
        printed = subprocess.run(
            [program, "--dump-runtime-variables"],
            env={**environment, "LC_ALL": "C.UTF-8"},
            stdin=subprocess.DEVNULL,
            capture_output=True,
            timeout=30,
        ).stdout
    except (OSError, subprocess.TimeoutExpired) as error:
        raise not_installed(f"SWI-Prolog could not be started: {error}.") from error
    pairs = (line.partition("=") for line in os.fsdecode(printed).splitlines())
    return {name: value.rstrip(";").strip('"') for name, _, value in pairs}
