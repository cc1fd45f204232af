#!/usr/bin/env bash
# Usage: conda_env.sh SPEC_FILE
# Prints the folder of an environment with the listed conda-forge packages,
# and creates it first if need be.
set -euo pipefail
# shellcheck source=tools/setup/common.sh
source "$(dirname "${BASH_SOURCE[0]}")/common.sh"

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
  mkdir -p "$TARE_CACHE/env" || die "cannot write to $TARE_CACHE; set TARE_CACHE to a writable folder"
  exec 9>"$prefix.lock"
  flock 9
  if [[ ! -e $complete ]]; then
    echo "tare: installing the $name environment in $prefix" >&2
    rm -rf "$prefix"
    # A package cache of its own: one that an interrupted run left half
    # unpacked goes away with the environment.
    rm -rf "$prefix.packages"
    CONDA_PKGS_DIRS=$prefix.packages "$client" create --yes --quiet --prefix "$prefix" \
      --override-channels --channel conda-forge "${packages[@]}" >"$prefix.log" 2>&1 </dev/null ||
      die "could not install the $name environment; see $prefix.log, then run this again"
    rm -rf "$prefix.packages"
    touch "$complete"
  fi
fi
echo "$prefix"
