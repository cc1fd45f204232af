"""The rules that an app loads. docs/reference/bazel.md is their manual."""

load("//rules:cc_library.bzl", _tare_cc_library = "tare_cc_library")
load("//rules:model.bzl", _tare_model = "tare_model")
load("//rules:runtime.bzl", _tare_runtime = "tare_runtime")
load("//rules:validate_test.bzl", _tare_validate_test = "tare_validate_test")

tare_cc_library = _tare_cc_library
tare_model = _tare_model
tare_runtime = _tare_runtime
tare_validate_test = _tare_validate_test
