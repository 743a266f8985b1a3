# The package managers. Each has `can_use_NAME`, and `install_with_NAME PACKAGE`.
# shellcheck shell=bash disable=SC2154

can_use_apt() { have apt-get && { [ "$(id -u)" = 0 ] || have sudo; }; }

apt_is_updated=
install_with_apt() {
    # One unreachable source fails the update although the others are usable.
    [ -n "$apt_is_updated" ] || apt_get update || true
    apt_is_updated=yes
    # Unlike `install`, `satisfy` takes version bounds and so never brings a release that is too old.
    apt_get satisfy --no-install-recommends --no-remove "$1"
}

apt_get() {
    local command=(env DEBIAN_FRONTEND=noninteractive apt-get -qq -y -o DPkg::Lock::Timeout=120 "$@")
    if [ "$(id -u)" != 0 ]; then
        say "Running: sudo apt-get $*"
        command=(sudo "${command[@]}")
    fi
    # dpkg lists every file set that it unpacks on stdout; errors and sudo's prompt still show.
    "${command[@]}" >/dev/null
}

can_use_brew() { have brew; }

install_with_brew() { brew install "$1"; }

find_conda() { command -v micromamba || command -v mamba || command -v conda; }

can_use_conda() { find_conda >/dev/null; }

install_with_conda() {
    local verb=create
    [ ! -d "$conda_prefix/conda-meta" ] || verb=install
    mkdir -p "${conda_prefix%/*}"
    "$(find_conda)" "$verb" --yes --quiet --prefix "$conda_prefix" --override-channels --channel conda-forge "$1"
}
