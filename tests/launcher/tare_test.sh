#!/usr/bin/env bash
# shellcheck source=tests/launcher/harness.sh
source tests/launcher/harness.sh

# write_tool SHELL_CODE: the source that the fake Bazel turns into the tool.
write_tool() {
  printf '#!/usr/bin/env bash\n%s\n' "$1" >"$checkout/calib/main.sh"
}

write_tool_that_prints_its_kit() {
  # shellcheck disable=SC2016 # The tool expands this.
  write_tool 'echo "${TARE_KIT:-none}"'
}

# expect_builds_after_a_run COUNT [ARGUMENT...]
expect_builds_after_a_run() {
  run "$checkout/tare" "${@:2}"
  expect_status 0
  expect_calls build "$1"
}

test_the_tool_gets_the_arguments_folder_streams_and_exit_status() {
  # shellcheck disable=SC2016 # The tool expands these.
  write_tool 'printf "%s|" "$PWD" "$@" "$(cat)"; exit 7'
  run "$checkout/tare" "two words" "" <<<input
  expect_status 7
  expect_stdout "$HOME|two words||input|"
  expect "$(find . -mindepth 1 -maxdepth 1)" ./.cache
}

test_works_through_a_symlink() {
  write_tool "echo hello"
  ln -s ../checkout/tare "$machine/bin/tare"
  run tare
  expect_stdout hello
}

test_builds_from_the_root_when_called_in_a_nested_workspace() {
  write_tool pwd
  mkdir "$checkout/app"
  cd "$checkout/app" || exit
  run ../tare
  expect_stdout "$checkout/app"
}

test_a_built_tool_starts_without_bazel() {
  write_tool "echo hello"
  run "$checkout/tare"
  rm "$HOME"/.cache/tare/env/*/bin/bazel-real
  run "$checkout/tare"
  expect_stdout hello
  expect_stderr ""
}

test_notices_an_edit_that_keeps_the_size_and_the_date() {
  write_tool "echo old"
  touch -d 2020-01-01 "$checkout/calib/main.sh"
  run "$checkout/tare"
  write_tool "echo new"
  touch -d 2020-01-01 "$checkout/calib/main.sh"
  run "$checkout/tare"
  expect_stdout new
}

test_notices_added_renamed_and_removed_files() {
  write_tool true
  expect_builds_after_a_run 1
  touch "$checkout/calib/a.h"
  expect_builds_after_a_run 2
  mv "$checkout"/calib/{a,b}.h
  expect_builds_after_a_run 3
  rm "$checkout/calib/b.h"
  expect_builds_after_a_run 4
  touch "$checkout/user.bazelrc"
  expect_builds_after_a_run 5
  touch "$checkout/README.md"
  expect_builds_after_a_run 5
}

test_notices_an_edit_behind_a_symlink() {
  write_tool true
  touch elsewhere.h
  ln -s "$HOME/elsewhere.h" "$checkout/calib"
  expect_builds_after_a_run 1
  echo changed >elsewhere.h
  expect_builds_after_a_run 2
}

test_notices_an_edit_made_during_the_build() {
  write_tool true
  FAKE_BUILD="edit" run "$checkout/tare"
  run "$checkout/tare"
  expect_stdout edited
}

test_rebuilds_a_tool_that_was_cleaned_away() {
  write_tool true
  expect_builds_after_a_run 1
  rm -r .cache/tare/out
  expect_builds_after_a_run 2
}

test_a_failed_build_never_runs_the_old_tool() {
  write_tool "echo old"
  run "$checkout/tare"
  write_tool "echo new"
  FAKE_BUILD=fail run "$checkout/tare"
  expect_status 2
  expect_stdout ""
  run "$checkout/tare"
  expect_stdout new
}

test_two_checkouts_keep_their_own_tools() {
  write_tool "echo second"
  cp -r "$checkout" "$machine/second"
  write_tool "echo first"
  run "$checkout/tare"
  run "$machine/second/tare"
  expect_stdout second
  expect_builds_after_a_run 2
  expect_stdout first
}

test_commands_for_other_cpus_get_the_kit() {
  local command
  write_tool_that_prints_its_kit
  for command in "validate m.tare" "bench m.tare --on armv7" "bench --on=armv7 m.tare"; do
    # shellcheck disable=SC2086 # Split into arguments.
    expect_builds_after_a_run 2 $command
    expect "$(find "$(<"$machine/stdout")" -type f)" "/*/kit/runner-armv7"
  done
}

test_other_commands_never_build_the_kit() {
  local command
  write_tool_that_prints_its_kit
  for command in demo "validate --help" "bench --on armv7 -h" "inspect validate" "bench --only"; do
    # shellcheck disable=SC2086 # Split into arguments.
    expect_builds_after_a_run 1 $command
    expect_stdout none
  done
}

test_keeps_the_users_kit() {
  write_tool_that_prints_its_kit
  TARE_KIT=mine expect_builds_after_a_run 1 validate
  expect_stdout mine
}

test_alternating_commands_build_only_what_is_stale() {
  write_tool true
  expect_builds_after_a_run 2 validate
  expect_builds_after_a_run 2 demo
  expect_builds_after_a_run 2 validate
  touch "$checkout/calib/a.h"
  expect_builds_after_a_run 3 demo
  expect_builds_after_a_run 4 validate
  expect_builds_after_a_run 4 demo
}

test_a_failed_build_of_the_kit_stops_only_its_commands() {
  write_tool "echo hello"
  run "$checkout/tare"
  FAKE_BUILD=fail run "$checkout/tare" validate
  expect_status 2
  expect_stdout ""
  FAKE_BUILD=fail run "$checkout/tare" demo
  expect_stdout hello
}

test_a_missing_prerequisite_gets_one_line() {
  rm "$machine/bin/micromamba"
  run "$checkout/tare"
  expect_one_line_error "*install micromamba*"
}

run_tests
