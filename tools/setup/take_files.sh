#!/usr/bin/env bash
# Usage: take_files.sh FOLDER PATTERN...
# Links the folder's regular files that match a pattern into the current folder, and prints one
# SHA-256 of their paths and contents. In a pattern, * matches slashes too.
set -euo pipefail
destination=$PWD
cd "$1"

matches=(-false)
for pattern in "${@:2}"; do
  matches+=(-o -path "./$pattern")
done

list_files() { find . -type f \( "${matches[@]}" \) -printf '%P\0' | LC_ALL=C sort -z; }

list_files | xargs -0 -r cp --link --parents --target-directory="$destination" --
list_files | xargs -0 -r sha256sum -- | sha256sum | cut -d ' ' -f 1
