# Installs programs from conda-forge, outside the checkout. Sourced by scripts/stack and .ci/run.

stack_dir=$(realpath -m "${LAKEPROF_STACK_DIR:-$HOME/.cache/lakeprof-stack}")
envs=$stack_dir/envs

fail() {
  echo "${0##*/}: $1" >&2
  exit 1
}

fail_with_log() {
  tail -n 30 "$2" >&2
  fail "$1; the lines above end $2"
}

# install_env NAME SPEC... creates $envs/NAME once. The marker is written last and
# holds the specs, so an interrupted install or a changed version is done again.
install_env() {
  local prefix=$envs/$1
  shift
  [[ -f $prefix/.installed && $(<"$prefix/.installed") == "$*" ]] && return
  command -v micromamba >/dev/null ||
    fail "micromamba is needed to install $* from conda-forge: install it and put it on PATH"
  echo "installing $*" >&2
  rm -rf "$prefix"
  mkdir -p "$envs"
  micromamba create -y -p "$prefix" -c conda-forge "$@" >"$prefix.log" 2>&1 ||
    fail_with_log "could not install $*" "$prefix.log"
  echo "$*" >"$prefix/.installed"
}
