# shellcheck shell=bash
# Runs each function named test_* on a machine of its own: a copy of the
# launchers, an empty cache, and a PATH of fakes and basic programs.
set -uo pipefail

export FAKES=$PWD/tests/launcher/fakes
readonly runfiles=$PWD

# Every path has a space in it.
new_machine() {
  local program
  machine=$(mktemp -d "$TEST_TMPDIR/a machine.XXXX")
  machine=$(readlink -f "$machine")
  checkout=$machine/checkout
  export CALLS=$machine/calls HOME=$machine/home APT_DEBIAN=http://mirror.test/debian/
  unset CUDA_VISIBLE_DEVICES TARE_CACHE TARE_DEBIAN_MIRROR TARE_KIT TARE_LIBTORCH XDG_CACHE_HOME
  mkdir -p "$checkout"/{calib,tools} "$machine/bin" "$CALLS" "$HOME"
  cp -L "$runfiles"/tests/launcher/{tare,bazelw} "$checkout"
  cp -rL "$runfiles/tools/setup" "$checkout/tools"

  for program in awk basename bash cat cp diff dirname find flock grep install ln mkdir mktemp mv \
    readlink rm sed sha256sum sleep sort touch wc; do
    ln -s "$(command -v $program)" "$machine/bin"
  done
  cp "$FAKES/micromamba.sh" "$machine/bin/micromamba"
  cp "$FAKES/apt-get.sh" "$machine/bin/apt-get"
  install /dev/null "$machine/bin/g++"
  PATH=$machine/bin
  cd "$HOME" || exit
}

# run COMMAND...: keeps its results for the checks below.
run() {
  status=0
  "$@" >"$machine/stdout" 2>"$machine/stderr" || status=$?
}

# expect ACTUAL PATTERN
expect() {
  # shellcheck disable=SC2053 # A glob is meant.
  [[ $1 == $2 ]] && return
  printf 'expected: %s\nfound:    %s\nstderr:   %s\n' "$2" "$1" "$(<"$machine/stderr")"
  exit 1
}

expect_status() { expect "$status" "$1"; }
expect_stdout() { expect "$(<"$machine/stdout")" "$1"; }
expect_stderr() { expect "$(<"$machine/stderr")" "$1"; }

# expect_calls install|build|pip|nvidia-smi COUNT
expect_calls() { touch "$CALLS/$1" && expect "$(wc -l <"$CALLS/$1")" "$2"; }

expect_one_line_error() {
  expect_status 2
  expect_stderr "$1"
  expect "$(wc -l <"$machine/stderr")" 1
}

run_tests() {
  local name result cases="" failures=0
  for name in $(compgen -A function test_); do
    (
      set -e
      new_machine
      "$name"
    ) </dev/null
    # shellcheck disable=SC2181 # In a condition, `set -e` would be ignored.
    if (($? == 0)); then
      result=""
    else
      echo "FAILED: $name"
      result="<failure/>"
      ((++failures))
    fi
    cases+="<testcase name=\"$name\">$result</testcase>"
  done
  echo "<testsuites><testsuite name=\"$TEST_TARGET\">$cases</testsuite></testsuites>" >"$XML_OUTPUT_FILE"
  ((failures == 0))
}
