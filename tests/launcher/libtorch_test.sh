#!/usr/bin/env bash
# Which LibTorch the launchers choose, and what they download for it.
# shellcheck source=tests/launcher/harness.sh
source tests/launcher/harness.sh

readonly cpu_build="cpu \[\]" cuda_build="cuda \[libtorch=cuda\]"
drivers=0

# install_driver "CAPABILITY, DRIVER"...
install_driver() {
  FAKE_GPUS=$(printf '%s\n' "$@")
  export FAKE_GPUS
  rm -f "$machine/bin/nvidia-smi"
  cp "$FAKES/nvidia-smi.sh" "$machine/bin/nvidia-smi"
  # Dated apart, however coarse the clock.
  touch -d "@$((++drivers))" "$machine/bin/nvidia-smi"
}

# make_libtorch FOLDER MAJOR MINOR
make_libtorch() {
  mkdir -p "$1/lib" "$1/include/torch/headeronly"
  touch "$1"/lib/lib{c10,torch_cpu}.so
  printf '#define TORCH_VERSION_%s\n' "MAJOR $2" "MINOR $3" >"$1/include/torch/headeronly/version.h"
}

# The tool prints its own path.
run_tare() {
  # shellcheck disable=SC2016 # The tool expands this.
  [[ -e $checkout/calib/main.sh ]] || printf '#!/usr/bin/env bash\necho "$0"\n' >"$checkout/calib/main.sh"
  run "$checkout/tare" "$@"
}

expect_last_build() {
  expect_status 0
  expect "$(<"$CALLS/libtorch")" "$1"
}

test_without_a_driver_even_device_cuda_downloads_no_wheel() {
  run_tare train --device cuda
  expect_last_build "$cpu_build"
  expect_calls pip 0
}

test_a_gpu_gets_the_wheel_once_and_is_told_its_size() {
  install_driver "7.5, 580.65.06"
  run_tare
  expect_last_build "$cuda_build"
  expect_stderr "*PyTorch 2.11*[0-9] GB*TARE_LIBTORCH=cpu*"
  expect "$(<"$CALLS/pip")" "*--no-deps*--require-hashes --target $HOME/.cache/tare/*"
  expect "$(grep -c -v -E '^[a-z0-9-]+==[0-9.]+ --hash=sha256:' "$CALLS/requirements")" 0
  touch "$checkout/calib/a.h"
  run_tare
  expect_calls build 2
  expect_calls pip 1
  expect_stderr "Bazel's chatter"
}

test_an_old_gpu_an_old_driver_or_a_broken_one_gets_the_cpu() {
  local gpu
  for gpu in "7.0, 580.65.06" "9.0, 575.57.08" "[N/A], 580.65.06" ""; do
    install_driver "$gpu"
    run_tare
    expect_last_build "$cpu_build"
  done
  expect_calls nvidia-smi 4
  expect_calls pip 0
}

test_one_usable_gpu_is_enough() {
  install_driver "6.1, 590.44.01" "12.0, 590.44.01"
  run_tare
  expect_last_build "$cuda_build"
}

test_hidden_gpus_get_the_cpu() {
  local visible
  install_driver "9.0, 580.65.06"
  for visible in "" -1; do
    CUDA_VISIBLE_DEVICES=$visible run_tare
    expect_last_build "$cpu_build"
  done
  expect_calls pip 0
  CUDA_VISIBLE_DEVICES=1 run_tare
  expect_last_build "$cuda_build"
}

test_the_driver_is_asked_again_only_when_it_changes_or_has_failed() {
  install_driver "9.0, 575.57.08"
  run_tare
  run_tare
  expect_calls nvidia-smi 1
  install_driver "9.0, 580.65.06"
  FAKE_GPUS="" run_tare
  expect_last_build "$cpu_build"
  run_tare
  run_tare
  expect_last_build "$cuda_build"
  expect_calls nvidia-smi 3
  expect_calls build 2
}

test_the_variable_overrides_the_machine() {
  TARE_LIBTORCH=cuda run_tare
  expect_last_build "$cuda_build"
  install_driver "9.0, 580.65.06"
  TARE_LIBTORCH=cpu run_tare
  expect_last_build "$cpu_build"
  expect_calls nvidia-smi 0
}

test_bazelw_keeps_to_the_cpu_unless_told() {
  install_driver "9.0, 580.65.06"
  run "$checkout/bazelw" build //...
  expect_last_build "$cpu_build"
  TARE_LIBTORCH=cuda run "$checkout/bazelw" build //...
  expect_last_build "$cuda_build"
}

test_each_build_keeps_its_own_program() {
  local cpu cuda
  run_tare
  cpu=$(<"$machine/stdout")
  TARE_LIBTORCH=cuda run_tare
  cuda=$(<"$machine/stdout")
  expect "$cuda" "!($cpu)"
  run_tare
  expect_stdout "$cpu"
  TARE_LIBTORCH=cuda run_tare
  expect_stdout "$cuda"
  expect_calls build 2
}

test_a_failed_or_killed_download_recovers() {
  export TARE_LIBTORCH=cuda
  FAKE_PIP=fail run_tare
  expect_status 2
  expect_stderr "*see $HOME/.cache/tare/env/libtorch_cuda-*.log*"
  expect "$(cat .cache/tare/env/libtorch_cuda-*.log)" "no space left"
  FAKE_PIP=killed run_tare
  expect_status 2
  expect_calls build 0
  run_tare
  expect_last_build "$cuda_build"
  expect_calls pip 3
}

test_a_folder_is_taken_with_or_without_cuda() {
  make_libtorch old 2 11
  TARE_LIBTORCH=old run_tare
  expect_last_build "$HOME/old \[\]"
  make_libtorch new 3 0
  touch new/lib/libtorch_cuda.so
  TARE_LIBTORCH=new/ run_tare
  expect_last_build "$HOME/new \[libtorch=cuda\]"
  expect_calls pip 0
}

test_an_upgraded_folder_is_built_against_again() {
  export TARE_LIBTORCH=torch
  make_libtorch torch 2 11
  run_tare
  run_tare
  expect_calls build 1
  echo newer >torch/lib/libc10.so
  run_tare
  expect_calls build 2
}

test_a_wrong_folder_gets_one_line() {
  TARE_LIBTORCH=gpu run_tare
  expect_one_line_error "*'gpu', which is not a folder; set it to cpu, cuda, or *"
  TARE_LIBTORCH=$HOME run_tare
  expect_one_line_error "*has no lib/libtorch_cpu.so*"
  make_libtorch torch 2 10
  TARE_LIBTORCH=torch run "$checkout/bazelw" version
  expect_one_line_error "*holds LibTorch 2.10;*2.11 or later*"
}

run_tests
