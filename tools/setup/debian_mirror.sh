#!/usr/bin/env bash
# Prints the URL of the Debian mirror that sources and packages are fetched from.
set -euo pipefail
# shellcheck source=tools/setup/common.sh
source "$(dirname "${BASH_SOURCE[0]}")/common.sh"

# shellcheck disable=SC2016 # apt expands $(REPO_URI).
apt_sources() {
  apt-get indextargets --format '$(REPO_URI)' 'Origin: Debian' 'Label: Debian' | grep . && return
  # Until the first `apt-get update`, apt knows its sources by URL alone. Vendors'
  # URLs end in /debian too, but seldom have a component called main.
  apt-get indextargets --no-release-info --format '$(REPO_URI)' 'Component: main' |
    grep -E '/debian(\.list)?/?$'
}

mirror=${TARE_DEBIAN_MIRROR:-$(apt_sources 2>/dev/null | sed -n 1p || true)}
mirror=${mirror%/}
# Cloud images name a file that lists the mirrors.
if [[ $mirror == mirror+file:* ]]; then
  mirror=$(awk '/^http/ { print $1; exit }' "${mirror#mirror+file:}" 2>/dev/null || true)
fi
[[ -n $mirror ]] ||
  die "apt knows no Debian mirror; set TARE_DEBIAN_MIRROR to the URL of one (the folder that holds pool/; see https://www.debian.org/mirror/list)"
echo "${mirror%/}"
