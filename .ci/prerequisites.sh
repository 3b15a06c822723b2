# Ways to declare what the integration suite needs. Each installs it if it can, and else adds it to $missing.
missing=""

lacks() {
  missing+=$'\n'"  $1"
}

# need_folder PATH
need_folder() {
  [[ -d $1 ]] || lacks "the folder $1"
}

# need_debian PROGRAM PACKAGE...
# As in `need_debian tmux tmux`. Only root can install, as in CI. Anyone else is told which packages to add.
need_debian() {
  local program=$1
  shift
  if ! command -v "$program" >/dev/null && ((EUID == 0)); then
    { apt-get update -qq && DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends "$@"; } || true
  fi
  command -v "$program" >/dev/null || lacks "$program (Debian: $*)"
}

# need_conda VARIABLE PROGRAM SPEC...
# As in `need_conda TEST_NODE_24 node nodejs=24`. The program's path is exported as VARIABLE and stays off PATH, so that
# a second Node or Python never replaces the first. A path that is already in VARIABLE is kept.
need_conda() {
  local variable=$1 program=$2
  shift 2
  if [[ -x ${!variable:-} ]]; then return; fi
  local prefix
  prefix="${XDG_CACHE_HOME:-$HOME/.cache}/rewind-otel-ci/$program-$(cksum <<<"$*" | cut -d' ' -f1)"
  if [[ ! -f $prefix/.complete ]] && command -v micromamba >/dev/null; then
    rm -rf "$prefix"
    { micromamba create -y -q --no-pyc -p "$prefix" --override-channels -c conda-forge "$@" && touch "$prefix/.complete"; } || true
  fi
  if [[ -f $prefix/.complete && -x $prefix/bin/$program ]]; then
    export "$variable=$prefix/bin/$program"
  else
    lacks "$program (micromamba, conda-forge: $*)"
  fi
}
