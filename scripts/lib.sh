# Shared by the scripts: where tools live, and how each is installed when it is missing.
# shellcheck shell=bash
set -euo pipefail
cd "$(dirname "${BASH_SOURCE[0]}")/.."

# `houle up` looks for Postgres in this folder too.
tools="${XDG_CACHE_HOME:-$HOME/.cache}/houle-tools"
PATH="$tools/bin:$tools/buf/node_modules/.bin:$tools/golangci-lint/bin:$PATH:$tools/git-lfs/bin:$tools/openssh/bin:$tools/gnupg/bin"

have() { command -v "$1" >/dev/null; }
say() { printf '%s\n' "$*" >&2; }
die() { say "$*"; exit 1; }

# conda_install FOLDER PACKAGE installs a conda-forge package under $tools.
conda_install() {
  local conda
  conda=$(command -v micromamba || command -v mamba || command -v conda) || return 1
  say "Installing $2 from conda-forge into $tools/$1."
  "$conda" create --quiet --yes --prefix "$tools/$1" --override-channels --channel conda-forge "$2" >&2
}

# system_install PACKAGE installs a package with apt or dnf, if this user may.
system_install() {
  local sudo=()
  if [ "$(id -u)" != 0 ]; then
    have sudo && { sudo -n true 2>/dev/null || [ -t 0 ]; } || return 1
    sudo=(sudo)
  fi
  if have apt-get; then
    say "Installing $1 with apt-get."
    "${sudo[@]}" apt-get update -qq >&2 && "${sudo[@]}" env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq "$1" >&2
  elif have dnf; then
    say "Installing ${2:-$1} with dnf."
    "${sudo[@]}" dnf install -y -q "${2:-$1}" >&2
  else
    return 1
  fi
}

need_postgres() {
  local initdb
  for initdb in "${HOULE_POSTGRES_BIN:-/nonexistent}/initdb" "$(command -v initdb)" "$tools/postgres/bin/initdb" \
    /usr/lib/postgresql/*/bin/initdb /usr/pgsql-*/bin/initdb /opt/homebrew/opt/postgresql@*/bin/initdb; do
    [ -x "$initdb" ] && [ "$("$initdb" --version | grep -oE '[0-9]+' | head -1)" -ge 15 ] && return
  done
  say "Houle needs Postgres 15 or later, and none is installed."
  conda_install postgres postgresql || system_install postgresql postgresql-server ||
    die "Install Postgres with your system's packages, or install micromamba, then run this again."
}

# The tests use LFS, sign commits with SSH and GPG keys, and make a Python environment.
need_test_tools() {
  have python3 || system_install python3 || die "The tests need python3."
  have git-lfs || conda_install git-lfs git-lfs || system_install git-lfs || die "The tests need git-lfs: install it, or micromamba."
  have ssh-keygen || system_install openssh-client openssh || conda_install openssh openssh || die "The tests need ssh-keygen."
  have gpg && have gpg-agent || system_install gnupg gnupg || conda_install gnupg gnupg || die "The tests need gpg."
}

need_generators() {
  if ! cmp -s scripts/tools/go.mod "$tools/bin/go.mod"; then
    say "Building the pinned code generators."
    (cd scripts/tools && GOWORK=off CGO_ENABLED=0 GOBIN="$tools/bin" go install -gcflags="all=-N -l -dwarf=false" tool) # unoptimised, they build sooner
    cp scripts/tools/go.mod "$tools/bin/go.mod"
  fi
  [ -x "$tools/buf/node_modules/.bin/buf" ] || npm install --silent --prefix "$tools/buf" --save-exact @bufbuild/buf@1.75.0
}

need_linter() {
  [ -x "$tools/golangci-lint/bin/golangci-lint" ] || conda_install golangci-lint golangci-lint=2.12.2 ||
    GOBIN="$tools/golangci-lint/bin" go install github.com/golangci/golangci-lint/v2/cmd/golangci-lint@v2.15.0
}

# The official MCP conformance suite, with the Node that it needs.
need_mcp_conformance() {
  [ -x "$tools/node/bin/node" ] || conda_install node nodejs=22 || die "The MCP conformance suite needs Node 22, which micromamba installs."
  [ -x "$tools/conformance/node_modules/.bin/conformance" ] ||
    npm install --silent --no-audit --no-fund --prefix "$tools/conformance" --save-exact @modelcontextprotocol/conformance@0.1.16
}

# Without a C compiler Go quietly builds with no cgo, and so with no tree-sitter.
want_c_compiler() {
  [ "${CGO_ENABLED:-}" = 0 ] || have "$(go env CC | cut -d' ' -f1)" || system_install build-essential gcc || {
    say "There is no C compiler, so this build has no code outlines, and embeds notes ten times slower. Install gcc or clang to have both."
    export CGO_ENABLED=0
  }
}

# lay_out PREFIX puts bin/houle and its shell completions under a prefix.
lay_out() {
  mkdir -p "$1/bin" "$1/share/bash-completion/completions" "$1/share/zsh/site-functions" "$1/share/fish/vendor_completions.d"
  install -m 755 bin/houle "$1/bin/houle"
  bin/houle completion bash >"$1/share/bash-completion/completions/houle"
  bin/houle completion zsh >"$1/share/zsh/site-functions/_houle"
  bin/houle completion fish >"$1/share/fish/vendor_completions.d/houle.fish"
}

# What the tests of a deployment and of the public API use, in place of a Docker engine and of real clients.
need_deployment_tools() {
  local tool
  for tool in docker-compose=5.5.1 kustomize=5.8.1 grpcurl=1.9.3 shellcheck=0.11.0; do
    [ -x "$tools/${tool%=*}/bin/${tool%=*}" ] || conda_install "${tool%=*}" "$tool" || die "The deployment's tests need ${tool%=*}, which micromamba installs."
  done
  have bwrap || system_install bubblewrap || die "The deployment's tests need bubblewrap."
  have ip || system_install iproute2 iproute || die "The deployment's tests need iproute2."
  have curl || system_install curl || die "The deployment's tests need curl."
  have systemd-analyze || system_install systemd || die "The deployment's tests need systemd-analyze."
  [ -x "$tools/schemathesis/bin/schemathesis" ] ||
    { python3 -m venv "$tools/schemathesis" && "$tools/schemathesis/bin/pip" install --quiet schemathesis==4.32.5; }
}

# The app is built with Node 20.19 or later.
need_node() {
  recent_node() { have npm && node -e 'const [a, b] = process.versions.node.split(".").map(Number); process.exit(+!(a > 22 || (a == 22 && b >= 12) || (a == 20 && b >= 19)))' 2>/dev/null; }
  recent_node && return
  PATH="$tools/node/bin:$PATH"
  recent_node && return
  say "The app is built with Node 20.19 or later, and none is installed."
  { conda_install node nodejs=22 || system_install npm; } && recent_node
}

need_app_packages() {
  cmp -s gateway/web/package-lock.json gateway/web/node_modules/.installed && return
  say "Installing the app's packages into gateway/web/node_modules."
  npm ci --prefix gateway/web --ignore-scripts --loglevel error >&2
  cp gateway/web/package-lock.json gateway/web/node_modules/.installed
}

# build_app writes gateway/web/built/app, unless its sources are as they were.
build_app() {
  local sources
  sources=$(cd gateway/web && find src public index.html package-lock.json vite.config.ts -type f -exec cksum {} + | sort | cksum)
  [ "$sources" = "$(cat gateway/web/built/.sources 2>/dev/null)" ] && [ -d gateway/web/built/app ] && return
  need_node || { say "Building without the app. To have it, install Node or micromamba and build again."; return; }
  need_app_packages
  say "Building the app."
  npm run --prefix gateway/web --silent build -- --logLevel warn >&2
  echo "$sources" >gateway/web/built/.sources
}

need_chromium() {
  [ -n "${HOULE_TEST_CHROMIUM:-}" ] || have chromium || have chromium-browser || have google-chrome || system_install chromium ||
    die "The app's tests need Chromium: install it, or name it in HOULE_TEST_CHROMIUM."
}

# What the tests tagged "full" need.
need_downloads() {
  scripts/agents
  need_mcp_conformance
  need_deployment_tools
}
