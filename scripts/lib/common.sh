# Sourced by every script. Keep to what bash 3.2 has: that is the one on macOS.
# shellcheck shell=bash disable=SC2034

root=$(CDPATH='' cd -- "$(dirname -- "${BASH_SOURCE[0]}")/../.." && pwd -P)
venv=$root/.venv
conda_prefix=$root/.tools/conda
lock=requirements-dev.lock
swipl=${PLANLOG_SWIPL:-swipl}

export PATH=$venv/bin:$conda_prefix/bin:$PATH
cd "$root" || exit

say() { printf '%s: %s\n' "${0##*/}" "$*" >&2; }
die() { say "$@"; exit 1; }
have() { command -v "$1" >/dev/null; }

# `check NAME COMMAND...` goes on after a failure, so that one run shows them all; `conclude` then fails.
failed=
check() {
    printf '== %s\n' "$1"
    "${@:2}" || failed="$failed${failed:+, }$1"
}
conclude() { [ -z "$failed" ] || die "These failed: $failed."; }

# Prints the first Python that is new enough and can make a virtual environment.
find_python() {
    local name
    for name in python3 python3.{11..20} python; do
        "$name" -c 'import ensurepip, sys, venv; sys.version_info >= (3, 11) or sys.exit(1); print(sys.executable)' \
            2>/dev/null && return
    done
    return 1
}

# uv lives apart from .venv, which cannot be installed while the lock contradicts pyproject.toml.
uv_version=0.13.15
uv_home=$root/.tools/uv-$uv_version
uv=$uv_home/bin/uv

install_uv() {
    local python
    "$uv" --version >/dev/null 2>&1 && return
    python=$(find_python) || die 'Python 3.11+ with venv was not found. Run scripts/setup first.'
    say "Installing uv $uv_version into .tools."
    "$python" -m venv --clear "$uv_home"
    "$uv_home/bin/python" -m pip install --quiet --disable-pip-version-check "uv==$uv_version"
}
