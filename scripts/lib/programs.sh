# The programs that do not come from PyPI. Sourced by scripts/setup, which defines `need` and `want`.
# shellcheck shell=bash disable=SC2034,SC2154

has_python() { venv_works || find_python; }

# Some distributions split off the libraries, plunit among them.
has_swipl() {
    "$swipl" -f none --no-packs -t halt \
        -g 'current_prolog_flag(version, V), V >= 90004, exists_source(library(plunit))'
}

# Debian keeps the server's programs off the PATH.
has_postgres() { have initdb || compgen -G '/usr/lib/postgresql/*/bin/initdb'; }

has_node() { have npm && node -e 'process.exit(parseInt(process.versions.node) < 20 ? 1 : 0)'; }

has_chromium() { have chromium || have chromium-browser || have google-chrome; }

# It has a folder of its own, off the PATH, so that the tests see the machine's git as well.
has_newest_git() { "$root/.tools/git/bin/git" --version; }

# need|want  NAME  PROBE  APT  HOMEBREW  CONDA-FORGE      ("-" where there is no package)
programs_to_run() {
    need git 'git --version' git git git
    need 'Python 3.11+ with venv' has_python \
        'python3-venv (>= 3.11) | python3.12-venv | python3.11-venv' python 'python>=3.11,<3.14'
    need 'SWI-Prolog 9.0.4+' has_swipl 'swi-prolog-nox (>= 9.0.4)' swi-prolog 'swi-prolog>=9.0.4'
    if [ "$(uname -s)" = Linux ]; then
        want bubblewrap 'bwrap --version' bubblewrap bubblewrap bubblewrap
    fi
}

# Rows added here are never installed for the demo.
programs_to_test() {
    programs_to_run
    want Chromium has_chromium chromium - -
    want 'Node.js 20+' has_node - node 'nodejs>=20'
    want Temporal 'temporal --version' - temporal temporalio-cli
    conda_prefix=$root/.tools/git want 'The newest git' has_newest_git - - git
    need PostgreSQL has_postgres postgresql - postgresql
}

# Both lines of the official TypeScript MCP client, for the tests, and the server that ours is timed against.
npm_packages_to_test='@modelcontextprotocol/client@2.6.0 @modelcontextprotocol/sdk@1.32.3'
npm_packages_to_bench='@modelcontextprotocol/server-filesystem@2026.8.31'

programs_to_bench() {
    need ripgrep 'rg --version' ripgrep ripgrep ripgrep
    need 'Universal Ctags' 'ctags --list-features' universal-ctags universal-ctags universal-ctags
}
