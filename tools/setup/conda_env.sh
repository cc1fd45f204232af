#!/usr/bin/env bash
# Usage: conda_env.sh SPEC_FILE
# Prints the folder of an environment with the listed conda-forge packages,
# and creates it first if need be.
set -euo pipefail
# shellcheck source=tools/setup/common.sh
source "$(dirname "${BASH_SOURCE[0]}")/common.sh"

[[ -r ${1:-} ]] || die "cannot read the package list '${1:-}'; usage: conda_env.sh SPEC_FILE"
name=$(basename "$1" .txt)
mapfile -t packages < <(grep -v -E '^(#|$)' "$1")
digest=$(printf '%s\n' "${packages[@]}" | sha256sum)
prefix=$TARE_CACHE/env/$name-${digest:0:12}
# Written last, so an interrupted installation is never taken for a whole one.
complete=$prefix/.complete

find_client() {
  local client
  for client in micromamba mamba conda; do
    command -v "$client" && return
  done
  die "no conda client is on PATH; install micromamba: https://mamba.readthedocs.io/en/latest/installation/micromamba-installation.html"
}

if [[ ! -e $complete ]]; then
  client=$(find_client)
  require flock util-linux
  { mkdir -p "$TARE_CACHE/env" && touch "$prefix.lock"; } 2>/dev/null ||
    die "cannot write to $TARE_CACHE; set TARE_CACHE to a writable folder"
  # The client inherits the lock, so one that outlives this script is waited for.
  exec 9>"$prefix.lock"
  if ! flock --nonblock 9; then
    echo "tare: waiting for another installation of the $name environment" >&2
    flock 9
  fi
  if [[ ! -e $complete ]]; then
    echo "tare: installing the $name environment in $prefix" >&2
    # A package cache of its own: one that an interrupted run left half
    # unpacked goes away with the environment.
    rm -rf "$prefix" "$prefix.packages"
    CONDA_PKGS_DIRS=$prefix.packages "$client" create --yes --quiet --prefix "$prefix" \
      --override-channels --channel conda-forge "${packages[@]}" >"$prefix.log" 2>&1 </dev/null ||
      die "could not install the $name environment; see $prefix.log, then run this again"
    rm -rf "$prefix.packages"
    touch "$complete"
  fi
fi
echo "$prefix"
