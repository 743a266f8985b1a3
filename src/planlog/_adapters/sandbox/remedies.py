"""The usual ways in which a Linux machine keeps bubblewrap from working, and what to do about each."""

import os

_IN_CONTAINER = "--security-opt seccomp=unconfined --security-opt apparmor=unconfined"
_UNMASKED = "--security-opt systempaths=unconfined (Docker) or --security-opt unmask=ALL (Podman)"
_APPARMOR = (
    "AppArmor restricts user namespaces here, as on Ubuntu 24.04. Load its profile for bubblewrap: "
    "`sudo apt install apparmor-profiles && sudo install -m 644 "
    "/usr/share/apparmor/extra-profiles/bwrap-userns-restrict /etc/apparmor.d/ && "
    "sudo apparmor_parser -r /etc/apparmor.d/bwrap-userns-restrict`"
)


def remedy(complaint: str, machine: str = "") -> str:
    """A sentence without its end. `machine` is the folder that holds `/proc`."""

    def setting(name: str) -> str:
        try:
            with open(f"{machine}/proc/sys/{name.replace('.', '/')}", encoding="ascii") as file:
                return file.read().strip()
        except OSError:
            return ""

    in_container = any(os.path.exists(machine + mark) for mark in ("/.dockerenv", "/run/.containerenv"))
    if "mount proc" in complaint:
        return f"This container masks parts of /proc. Start it with {_UNMASKED}"
    if setting("user.max_user_namespaces") == "0" or "ENOSPC" in complaint:
        return "User namespaces are switched off or used up. Run `sudo sysctl -w user.max_user_namespaces=15000`"
    if setting("kernel.unprivileged_userns_clone") == "0":
        return "Only root may make user namespaces here. Run `sudo sysctl -w kernel.unprivileged_userns_clone=1`"
    if in_container:
        return f"This container forbids namespaces. Start it with {_IN_CONTAINER} and {_UNMASKED}"
    if setting("kernel.apparmor_restrict_unprivileged_userns") == "1" or "RTM_NEWADDR" in complaint:
        return _APPARMOR
    if "Microsoft" in setting("kernel.osrelease"):
        return "WSL 1 has no namespaces. Move to WSL 2 with `wsl --set-version DISTRIBUTION 2`"
    if "Unknown option" in complaint:
        return "This bubblewrap is too old. Install version 0.8 or later"
    return "Allow user namespaces, which a container, a chroot or systemd's RestrictNamespaces may forbid"
