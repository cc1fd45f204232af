# shellcheck shell=bash
# Shared by the scripts that read and write locks. A lock has a line for each package of an
# environment: name, version, build and SHA-256.
# shellcheck source=tools/setup/install.sh
source "$(dirname "${BASH_SOURCE[0]}")/install.sh"

# lock_of LIST...
# The lock of a.txt and b.txt is a+b.lock, beside a.txt.
lock_of() {
  local names=("${@##*/}") IFS=+
  echo "$(dirname "$1")/${names[*]%.txt}.lock"
}

# lock_heading LIST...
# A lock's first line, which shows whether its lists have changed since.
lock_heading() {
  local packages
  mapfile -t packages < <(listed_packages "$@")
  echo "# Written by tools/setup/conda_lock.sh for: ${packages[*]}"
}

find_conda_client() {
  for client in micromamba mamba conda; do
    ! command -v "$client" >/dev/null || return 0
  done
  die "no conda client is on PATH; install micromamba: https://mamba.readthedocs.io/en/latest/installation/micromamba-installation.html"
}

# create_environment FOLDER SCRATCH PACKAGE...
create_environment() {
  CONDA_PKGS_DIRS=$2 "$client" create --yes --quiet --prefix "$1" \
    --override-channels --channel conda-forge "${@:3}"
}

# installed_packages FOLDER
# Prints the lines of a lock, from the records that the client checked its downloads against.
installed_packages() {
  # Clients indent a record's own keys by two or four spaces, and those of its files by more.
  awk -F '"' '
    /^  (  )?"/ { record[$2] = $4 }
    /^}/ { print record["name"], record["version"], record["build"], record["sha256"]; split("", record) }
  ' "$1"/conda-meta/*.json | LC_ALL=C sort
}
