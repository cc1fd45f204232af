#!/usr/bin/env bash
# shellcheck source=tests/launcher/harness.sh
source tests/launcher/harness.sh

test_every_lock_is_up_to_date() {
  local lock names
  cd "$checkout/tools/setup" || exit
  for lock in *.lock; do
    IFS=+ read -r -a names <<<"${lock%.lock}"
    run ./conda_env.sh "${names[@]/%/.txt}"
    expect_status 0
  done
}

test_a_changed_list_is_installed_once_it_is_locked() {
  local -r setup=$checkout/tools/setup
  run "$checkout/bazelw" version
  echo bazel=99 >"$setup/bazel.txt"
  run "$checkout/bazelw" version
  expect_one_line_error "*bazel.lock * run tools/setup/conda_lock.sh $setup/bazel.txt"

  run "$setup/conda_lock.sh" "$setup/bazel.txt"
  expect "$(<"$setup/bazel.lock")" $'# * bazel=99\nbazel 99 newest abc'
  run "$checkout/bazelw" version
  expect_status 0
  expect "$(<"$CALLS/install")" "* conda-forge bazel==99=newest"
}

test_a_list_that_does_not_solve_keeps_its_lock() {
  local -r setup=$checkout/tools/setup
  local before
  before=$(sha256sum <"$setup/bazel.lock")
  FAKE_INSTALL=fail run "$setup/conda_lock.sh" "$setup/bazel.txt"
  expect_status 2
  expect_stderr "nothing provides bazel*"
  expect "$(sha256sum <"$setup/bazel.lock")" "$before"
}

test_a_package_with_another_checksum_is_refused() {
  FAKE_INSTALL=altered run "$checkout/bazelw" version
  expect_status 2
  expect "$(cat .cache/tare/env/bazel-*.log)" "*> bazel * abc*bazel.lock*"
  run "$checkout/bazelw" version
  expect_status 0
  expect_calls install 2
}

test_a_package_that_the_lock_lacks_is_refused() {
  FAKE_INSTALL=extra run "$checkout/bazelw" version
  expect_status 2
  expect "$(cat .cache/tare/env/bazel-*.log)" "*> extra 1 *"
}

run_tests
