# shellcheck shell=bash
# Shared by the scripts that install packages.
# shellcheck source=tools/setup/common.sh
source "$(dirname "${BASH_SOURCE[0]}")/common.sh"

require_lists() {
  local list
  for list in "${@:-}"; do
    [[ -r $list ]] || die "cannot read the package list '$list'"
  done
}

listed_packages() {
  grep -h -v -E '^(#|$)' "$@" | LC_ALL=C sort
}

# install_once LIST...
# Prints the folder that holds the lists' packages, named after the first list. If there is none
# yet, it calls the script's `find_installer`, then `run_installer FOLDER SCRATCH PACKAGE...`.
install_once() {
  local name packages digest prefix
  require_lists "$@"
  name=$(basename "${1%.*}")
  name=${name%%+*}
  mapfile -t packages < <(listed_packages "$@")
  digest=$(printf '%s\n' "${packages[@]}" | sha256sum)
  prefix=$TARE_CACHE/env/$name-${digest:0:12}

  # Written last, so an interrupted installation is never taken for a whole one.
  if [[ ! -e $prefix/.complete ]]; then
    find_installer
    require flock util-linux
    { mkdir -p "$TARE_CACHE/env" && touch "$prefix.lock"; } 2>/dev/null ||
      die "cannot write to $TARE_CACHE; set TARE_CACHE to a writable folder"
    # The installer inherits the lock, so one that outlives this script is waited for.
    exec 9>"$prefix.lock"
    if ! flock --nonblock 9; then
      echo "tare: waiting for another installation of the $name environment" >&2
      flock 9
    fi
    if [[ ! -e $prefix/.complete ]]; then
      echo "tare: installing the $name environment in $prefix" >&2
      # Downloads that an interrupted run left half unpacked go away with the environment.
      rm -rf "$prefix" "$prefix.packages"
      run_installer "$prefix" "$prefix.packages" "${packages[@]}" >"$prefix.log" 2>&1 </dev/null ||
        die "could not install the $name environment; see $prefix.log, then run this again"
      rm -rf "$prefix.packages"
      touch "$prefix/.complete"
    fi
  fi
  echo "$prefix"
}
