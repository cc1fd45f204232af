# shellcheck shell=bash
# Shared by the launchers and the set-up scripts.

die() {
  echo "tare: $*" >&2
  exit 2
}

# require PROGRAM DEBIAN_PACKAGE
require() {
  command -v "$1" >/dev/null || die "$1 is missing; install it with: sudo apt-get install $2"
}

# Everything that Tare installs or builds lives here, outside the checkout.
[[ -n ${TARE_CACHE:-}${XDG_CACHE_HOME:-}${HOME:-} ]] || die "HOME is not set; set TARE_CACHE to a writable folder"
TARE_CACHE=${TARE_CACHE:-${XDG_CACHE_HOME:-$HOME/.cache}/tare}
[[ $TARE_CACHE == /* ]] || TARE_CACHE=$PWD/$TARE_CACHE
export TARE_CACHE
