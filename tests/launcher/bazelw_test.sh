#!/usr/bin/env bash
# shellcheck source=tests/launcher/harness.sh
source tests/launcher/harness.sh

test_installs_the_pinned_bazel_once_and_outside_the_checkout() {
  local before
  before=$(find "$checkout")
  run "$checkout/bazelw" version
  run "$checkout/bazelw" version
  expect_status 0
  expect_stderr ""
  expect_calls install 1
  expect "$(<"$CALLS/install")" "*--prefix $HOME/.cache/tare/* --channel conda-forge * bazel==[0-9]*"
  expect "$(find "$checkout")" "$before"
}

test_arguments_keep_their_spaces() {
  run "$checkout/bazelw" run "two words"
  expect_stdout $'*\nrun\ntwo words'
}

test_runs_in_the_checkout_unless_already_inside() {
  run "$checkout/bazelw" version
  expect_stdout "*folder=$checkout"$'\n*'
  cd "$checkout/calib" || exit
  run ../bazelw version
  expect_stdout "*folder=$checkout/calib"$'\n*'
}

test_a_missing_compiler_gets_one_line() {
  rm "$machine/bin/g++"
  run "$checkout/bazelw" version
  expect_one_line_error "*apt-get install g++"
}

test_a_missing_conda_client_gets_one_line() {
  rm "$machine/bin/micromamba"
  run "$checkout/bazelw" version
  expect_one_line_error "*install micromamba*"
}

test_conda_serves_in_place_of_micromamba() {
  mv "$machine/bin/micromamba" "$machine/bin/conda"
  run "$checkout/bazelw" version
  expect_status 0
}

test_an_unusable_cache_names_its_variable() {
  touch file
  TARE_CACHE=$HOME/file/cache run "$checkout/bazelw" version
  expect_one_line_error "*set TARE_CACHE*"
}

test_ubuntu_needs_no_debian_mirror() {
  export APT_DEBIAN="" APT_SOURCES=http://mirror.test/ubuntu/
  run "$checkout/bazelw" version
  expect_status 0
  run "$checkout/tools/setup/debian_mirror.sh"
  expect_one_line_error "*set TARE_DEBIAN_MIRROR*"
  TARE_DEBIAN_MIRROR=http://other.test/debian/ run "$checkout/tools/setup/debian_mirror.sh"
  expect_stdout http://other.test/debian
}

test_the_mirror_is_found_before_the_first_apt_update() {
  export APT_DEBIAN="" APT_SOURCES=$'http://mirror.test/debian-security/\nhttp://mirror.test/debian/'
  run "$checkout/tools/setup/debian_mirror.sh"
  expect_stdout http://mirror.test/debian
}

test_the_mirror_is_read_from_a_list_of_mirrors() {
  export APT_DEBIAN=mirror+file:$HOME/debian.list/
  run "$checkout/tools/setup/debian_mirror.sh"
  expect_one_line_error "*set TARE_DEBIAN_MIRROR*"
  printf '# Nearest first.\nhttp://listed.test/debian\tpriority:1\n' >debian.list
  run "$checkout/tools/setup/debian_mirror.sh"
  expect_stdout http://listed.test/debian
}

test_a_failed_set_up_names_its_log_and_recovers() {
  FAKE_INSTALL=fail run "$checkout/bazelw" version
  expect_status 2
  expect_stderr "*see $HOME/.cache/tare/env/bazel-*.log*"
  expect "$(cat .cache/tare/env/bazel-*.log)" "nothing provides bazel"
  run "$checkout/bazelw" version
  expect_status 0
}

test_a_killed_set_up_recovers() {
  FAKE_INSTALL=killed run "$checkout/bazelw" version
  expect_status 137
  run "$checkout/bazelw" version
  expect_status 0
  expect_calls install 2
}

test_two_at_once_install_once() {
  local first second
  export FAKE_INSTALL=wait
  "$checkout/bazelw" version >first.log 2>&1 &
  first=$!
  until [[ -e $CALLS/install ]]; do sleep 0.02; done
  "$checkout/bazelw" version >second.log 2>&1 &
  second=$!
  until [[ -s second.log ]]; do sleep 0.02; done
  touch "$CALLS/go"
  run wait $first
  expect_status 0
  run wait $second
  expect_status 0
  expect_calls install 1
}

run_tests
