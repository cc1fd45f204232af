#!/usr/bin/env bash
# Installs the fake Bazel and Python, and records the packages with the checksums of the real locks.
# FAKE_INSTALL makes it `fail`, get `killed`, `wait` for a file, get `altered` packages or an `extra` one.
set -eu
echo "$*" >>"$CALLS/install"
while [[ $1 != --prefix ]]; do shift; done
prefix=$2
while [[ $1 != conda-forge ]]; do shift; done
shift
# Like the real one, it refuses a folder that is in the way.
mkdir "$prefix" "$prefix/bin" "$prefix/conda-meta"
case ${FAKE_INSTALL:-} in
  fail) echo "nothing provides bazel" && exit 1 ;;
  killed) kill -KILL $PPID && exit 1 ;;
  wait) until [[ -e $CALLS/go ]]; do sleep 0.02; done ;;
  extra) set -- "$@" extra=1 ;;
esac
cp "$FAKES/bazel.sh" "$prefix/bin/bazel-real"
cp "$FAKES/python.sh" "$prefix/bin/python"

awk -v packages="$*" -v folder="$prefix/conda-meta" -v fault="${FAKE_INSTALL:-}" '
  { sha256[$1, $2, $3] = $4 }
  END {
    for (i = split(packages, package, " "); i > 0; i--) {
      if (split(package[i], part, "=+") == 2) part[3] = "newest"
      sum = sha256[part[1], part[2], part[3]]
      file = folder "/" part[1] ".json"
      printf "{\n    \"build\": \"%s\",\n    \"name\": \"%s\",\n", part[3], part[1] >file
      printf "    \"sha256\": \"%s\",\n", (sum == "" || fault == "altered" ? "abc" : sum) >file
      printf "    \"paths\": [{\n        \"sha256\": \"of a file\"\n    }],\n" >file
      printf "    \"version\": \"%s\"\n}", part[2] >file
      close(file)
    }
  }' "$FAKES"/../../../tools/setup/*.lock
