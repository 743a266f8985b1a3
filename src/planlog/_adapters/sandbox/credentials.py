"""What a command is not shown: variables that look like secrets, and the places where credentials are kept."""

import contextlib
import os
import pwd
import re
from collections.abc import Iterable, Mapping

from planlog._adapters.paths import or_locked_parent

_SECRET_NAME = re.compile(
    r"""TOKEN(?!IZER)|SECRET|PASSW(OR)?D|PASSPHRASE|CREDENTIAL|(API|ACCESS|PRIVATE|SIGNING)KEY|CONNECTION_?STRING
    | (^|_)(KEYS?|PASS|PAT|AUTH|AUTHORIZATION|BEARER|COOKIES?|CREDS|DSN|JWT|WEBHOOK)(_|\d*$)
    | _PWD$ | ^(BW|OP)_SESSION | ^OTEL_.*HEADERS$ | ^PLANLOG_LEDGER$""",
    re.IGNORECASE | re.VERBOSE,
)
KNOWN_TOKEN = r"(?:gh[oprsu]_|github_pat_|glpat-|xox[abprs]-|sk-|[rs]k_live_|hf_|npm_|pypi-)[\w-]{20,}"
_SECRET_VALUE = re.compile(
    rf"""://[^/\s:@]*:[^/\s@]+@ | https?://[^/\s:@]{{20,}}@ | PRIVATE\ KEY-----
    | (?i:\b(password|token|secret|api_?key)=\S | \bauthorization:\ ?\S)
    | ^{KNOWN_TOKEN}$ | ^A[KS]IA[A-Z0-9]{{16}}$ | ^eyJ[\w-]+\.eyJ""",
    re.VERBOSE,
)
_GIT_SETTING = re.compile(r"GIT_CONFIG_(COUNT|KEY_\d+|VALUE_\d+)")

_IN_USER_FOLDER = (
    ".anaconda/keyring",
    ".aws",
    ".azure",
    ".bash_history",
    ".boto",
    ".cache/huggingface/stored_tokens",
    ".cache/huggingface/token",
    ".cargo/credentials",
    ".cargo/credentials.toml",
    ".claude.json",
    ".claude/.credentials.json",
    ".codex/auth.json",
    ".composer/auth.json",
    ".conan2/credentials.json",
    ".databrickscfg",
    ".docker",
    ".fly/config.yml",
    ".gem/credentials",
    ".gemini/oauth_creds.json",
    ".git-credentials",
    ".gnupg",
    ".huggingface/token",
    ".ivy2/.credentials",
    ".jfrog",
    ".kaggle",
    ".kube",
    ".lein/credentials.clj",
    ".local/share/com.vercel.cli/auth.json",
    ".local/share/gem/credentials",
    ".local/share/keyrings",
    ".local/share/python_keyring",
    ".local/share/uv/credentials",
    ".m2/settings-security.xml",
    ".mamba/auth",
    ".mozilla",
    ".my.cnf",
    ".mylogin.cnf",
    ".netrc",
    ".npmrc",
    ".oci",
    ".password-store",
    ".pause",
    ".pgpass",
    ".pulumi/credentials.json",
    ".pypirc",
    ".rattler/credentials.json",
    ".s3cfg",
    ".sbt/.credentials",
    ".sbt/1.0/credentials.sbt",
    ".sentryclirc",
    ".ssh",
    ".subversion/auth",
    ".terraform.d/credentials.tfrc.json",
    ".vault-token",
    ".zsh_history",
)
_IN_CONFIG_FOLDER = (
    ".wrangler/config",
    "binstar",
    "chromium",
    "composer/auth.json",
    "configstore/firebase-tools.json",
    "configstore/snyk.json",
    "containers/auth.json",
    "dart/pub-credentials.json",
    "dart/pub-tokens.json",
    "doctl",
    "gcloud",
    "gh",
    "git/credentials",
    "github-copilot",
    "glab-cli",
    "google-chrome",
    "helm/registry",
    "helm/repositories.yaml",
    "hub",
    "netlify",
    "op",
    "pypoetry/auth.toml",
    "rclone",
    "sops/age",
    "stripe",
)
_ON_MACHINE = ("/etc/gshadow", "/etc/gshadow-", "/etc/shadow", "/etc/shadow-", "/etc/ssl/private")
_BESIDE = (
    "$CARGO_HOME/credentials",
    "$CARGO_HOME/credentials.toml",
    "$DOCKER_CONFIG/config.json",
    "$HF_HOME/token",
    "$HF_HOME/stored_tokens",
    "$XDG_CACHE_HOME/huggingface/token",
    "$XDG_CACHE_HOME/huggingface/stored_tokens",
)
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


def user_paths(in_user_folder: Iterable[str], in_config_folder: Iterable[str]) -> list[str]:
    """Under $HOME, and under the account's own folder if that is another."""
    users = {os.path.expanduser("~")}
    with contextlib.suppress(KeyError):
        users.add(pwd.getpwuid(os.getuid()).pw_dir)
    configs = {f"{user}/.config" for user in users} | {os.environ.get("XDG_CONFIG_HOME", "")}
    return [
        *(os.path.join(user, name) for name in in_user_folder for user in users),
        *(os.path.join(config, name) for name in in_config_folder for config in configs),
    ]


def credential_paths() -> set[str]:
    """The real paths of those that exist."""
    paths = [
        *user_paths(_IN_USER_FOLDER, _IN_CONFIG_FOLDER),
        *map(os.path.expandvars, _BESIDE),
        *(path for name in _NAMED_BY for path in os.environ.get(name, "").split(os.pathsep)),
        *_ON_MACHINE,
    ]
    return {os.path.realpath(found) for path in paths if (found := _reachable(path))} - {os.devnull}


def _reachable(path: str) -> str | None:
    try:
        return path if os.path.isabs(path) and os.stat(path) else None
    except PermissionError:
        return locked if (locked := or_locked_parent(path)) != path else None
    except OSError:
        return None
