#!/usr/bin/env bash
# Usage: conda_lock.sh LIST...
# Writes the lists' lock, from a trial installation of what conda-forge offers for them today.
set -euo pipefail
# shellcheck source=tools/setup/conda.sh
source "$(dirname "${BASH_SOURCE[0]}")/conda.sh"

require_lists "$@"
find_conda_client
# An environment can take gigabytes, and /tmp may be in memory.
mkdir -p "$TARE_CACHE"
scratch=$(mktemp -d "$TARE_CACHE/lock.XXXXXX")
trap 'rm -rf "$scratch"' EXIT

mapfile -t packages < <(listed_packages "$@")
create_environment "$scratch/env" "$scratch/packages" "${packages[@]}" >&2 ||
  die "conda-forge cannot provide the packages of $*; see $client's message above"
{ lock_heading "$@" && installed_packages "$scratch/env"; } >"$scratch/lock"
mv "$scratch/lock" "$(lock_of "$@")"
