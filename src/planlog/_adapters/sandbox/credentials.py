"""What a command is not shown: variables that look like secrets, and the places where credentials are kept."""

import contextlib
import os
import pwd
import re
from collections.abc import Mapping

from planlog._adapters.paths import or_locked_parent

_SECRET_NAME = re.compile(
    r"""TOKEN(?!IZER)|SECRET|PASSW(OR)?D|PASSPHRASE|CREDENTIAL|(API|ACCESS|PRIVATE|SIGNING)KEY|CONNECTION_?STRING
    | (^|_)(KEYS?|PASS|PAT|AUTH|AUTHORIZATION|BEARER|COOKIES?|CREDS|DSN|JWT|WEBHOOK)(_|\d*$)
    | _PWD$ | ^(BW|OP)_SESSION | ^OTEL_.*HEADERS$ | ^PLANLOG_LEDGER$""",
    re.IGNORECASE | re.VERBOSE,
)
_SECRET_VALUE = re.compile(
    r"""://[^/\s:@]*:[^/\s@]+@ | https?://[^/\s:@]{20,}@ | PRIVATE\ KEY-----
    | (?i:\b(password|token|secret|api_?key)=\S | \bauthorization:\ ?\S)
    | ^(gh[oprsu]_|github_pat_|glpat-|xox[abprs]-|sk-|[rs]k_live_|hf_|npm_|pypi-)[\w-]{20,}$
    | ^A[KS]IA[A-Z0-9]{16}$ | ^eyJ[\w-]+\.eyJ""",
    re.VERBOSE,
)
_GIT_SETTING = re.compile(r"GIT_CONFIG_(COUNT|KEY_\d+|VALUE_\d+)")

_IN_USER_FOLDER = (
    ".aws",
    ".azure",
    ".cache/huggingface/stored_tokens",
    ".cache/huggingface/token",
    ".cargo/credentials",
    ".cargo/credentials.toml",
    ".docker",
    ".gem/credentials",
    ".git-credentials",
    ".gnupg",
    ".kube",
    ".local/share/keyrings",
    ".mozilla",
    ".my.cnf",
    ".netrc",
    ".npmrc",
    ".oci",
    ".password-store",
    ".pgpass",
    ".pypirc",
    ".ssh",
    ".terraform.d/credentials.tfrc.json",
    ".vault-token",
)
_IN_CONFIG_FOLDER = (
    "chromium",
    "doctl",
    "gcloud",
    "gh",
    "git/credentials",
    "glab-cli",
    "google-chrome",
    "op",
    "rclone",
)
_ON_MACHINE = ("/etc/gshadow", "/etc/gshadow-", "/etc/shadow", "/etc/shadow-", "/etc/ssl/private")
_NAMED_BY = (
    "AWS_SHARED_CREDENTIALS_FILE",
    "GNUPGHOME",
    "GOOGLE_APPLICATION_CREDENTIALS",
    "KUBECONFIG",
    "NETRC",
    "PGPASSFILE",
    "SSH_AUTH_SOCK",
)


def withheld(environment: Mapping[str, str]) -> set[str]:
    """The names of the variables that do not pass."""
    names = {name for name, value in environment.items() if _SECRET_VALUE.search(value)}
    # Git refuses to start if one of its numbered settings is missing, so they pass or go together.
    git_settings = set(filter(_GIT_SETTING.fullmatch, environment))
    if names & git_settings:
        names |= git_settings
    return names | set(filter(_SECRET_NAME.search, environment.keys() - git_settings))


def without_secrets(environment: Mapping[str, str]) -> dict[str, str]:
    return {name: environment[name] for name in sorted(environment.keys() - withheld(environment))}


def credential_paths() -> set[str]:
    """The real paths of those that exist."""
    users = {os.path.expanduser("~")}
    with contextlib.suppress(KeyError):
        users.add(pwd.getpwuid(os.getuid()).pw_dir)
    configs = {f"{user}/.config" for user in users} | {os.environ.get("XDG_CONFIG_HOME", "")}
    paths = [
        *(os.path.join(user, name) for user in users for name in _IN_USER_FOLDER),
        *(os.path.join(config, name) for config in configs for name in _IN_CONFIG_FOLDER),
        *(path for name in _NAMED_BY for path in os.environ.get(name, "").split(os.pathsep)),
        *_ON_MACHINE,
    ]
    reachable = map(or_locked_parent, filter(os.path.isabs, paths))
    return set(map(os.path.realpath, filter(os.path.exists, reachable))) - {os.devnull}
