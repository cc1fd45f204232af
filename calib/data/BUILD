package(default_visibility = ["//visibility:private"])

# The types of dataset.h, for the readers that OpenDataset chooses from.
cc_library(
    name = "interface",
    hdrs = ["dataset.h"],
    deps = [
        "//models/graph:shape",
        "//sdk/base:errors",
        "//sdk/image:preprocessing",
    ],
)

cc_library(
    name = "dataset",
    srcs = ["dataset.cc"],
    hdrs = ["dataset.h"],
    visibility = ["//:calib_layer"],
    deps = [
        ":array_dataset",
        ":array_files",
        ":decode",
        ":folder",
        ":idx",
        ":image_dataset",
        ":interface",
        ":joined_dataset",
        "//models/graph:shape",
        "//sdk/base:errors",
        "//sdk/image:preprocessing",
    ],
)

cc_library(
    name = "sampling",
    srcs = ["sampling.cc"],
    hdrs = ["sampling.h"],
    # It multiplies in 128 bits, which a 32-bit device cannot.
    target_compatible_with = ["@platforms//cpu:x86_64"],
    visibility = ["//:calib_layer"],
)

cc_library(
    name = "preprocess_options",
    srcs = ["preprocess_options.cc"],
    hdrs = ["preprocess_options.h"],
    visibility = ["//:calib_layer"],
    deps = [
        ":image_input",
        ":interface",
        "//sdk/base:errors",
        "//sdk/image",
        "//sdk/image:preprocessing",
        "@host//:fmt",
    ],
)

cc_library(
    name = "output_file",
    srcs = ["output_file.cc"],
    hdrs = ["output_file.h"],
    visibility = ["//:calib_layer"],
    deps = [
        "//sdk/base:errors",
        "@host//:fmt",
    ],
)

cc_library(
    name = "npz_writer",
    srcs = ["npz_writer.cc"],
    hdrs = ["npz_writer.h"],
    visibility = ["//:calib_layer"],
    deps = [
        ":interface",
        ":npy",
        ":output_file",
        "//models/graph",
        "//models/graph:shape",
        "//sdk/base:errors",
        "@host//:fmt",
        "@host//:zip",
    ],
)

cc_library(
    name = "byte_source",
    srcs = ["byte_source.cc"],
    hdrs = ["byte_source.h"],
    deps = [
        "//sdk/base:errors",
        "@host//:zlib",
    ],
)

cc_library(
    name = "number_type",
    srcs = ["number_type.cc"],
    hdrs = ["number_type.h"],
    deps = [
        "//sdk/arith:limits",
        "//sdk/base:errors",
        "@host//:fmt",
    ],
)

cc_library(
    name = "stored_array",
    srcs = ["stored_array.cc"],
    hdrs = ["stored_array.h"],
    deps = [
        ":byte_source",
        ":interface",
        ":number_type",
        "//models/graph:shape",
        "//sdk/base:errors",
        "@host//:fmt",
    ],
)

cc_library(
    name = "npy",
    srcs = ["npy.cc"],
    hdrs = ["npy.h"],
    visibility = ["//tests:__subpackages__"],
    deps = [
        ":byte_source",
        ":stored_array",
        "//sdk/base:errors",
        "@host//:fmt",
    ],
)

cc_library(
    name = "npz",
    srcs = ["npz.cc"],
    hdrs = ["npz.h"],
    deps = [
        ":npy",
        ":stored_array",
        "//models/load:file_kind",
        "//sdk/base:errors",
        "@host//:fmt",
        "@host//:zip",
    ],
)

cc_library(
    name = "idx",
    srcs = ["idx.cc"],
    hdrs = ["idx.h"],
    deps = [
        ":interface",
        ":stored_array",
        "//sdk/base:errors",
        "@host//:fmt",
    ],
)

cc_library(
    name = "binding",
    srcs = ["binding.cc"],
    hdrs = ["binding.h"],
    deps = [
        ":interface",
        ":stored_array",
        "//sdk/base:errors",
        "@host//:fmt",
    ],
)

cc_library(
    name = "array_dataset",
    srcs = ["array_dataset.cc"],
    hdrs = ["array_dataset.h"],
    deps = [
        ":array_labels",
        ":binding",
        ":image_input",
        ":interface",
        ":number_type",
        ":pixel_arrays",
        ":stored_array",
        "//sdk/base:errors",
        "@host//:fmt",
    ],
)

cc_library(
    name = "picture",
    srcs = ["picture.cc"],
    hdrs = ["picture.h"],
    deps = [
        "//sdk/base:errors",
        "//sdk/image",
        "@host//:fmt",
    ],
)

cc_library(
    name = "decode",
    srcs = [
        "decode.cc",
        "decode_bmp.cc",
        "decode_jpeg.cc",
        "decode_png.cc",
        "decode_tiff.cc",
        "decode_webp.cc",
    ],
    hdrs = ["decode.h"],
    visibility = ["//tests/fuzz/readers:__pkg__"],
    deps = [
        ":byte_source",
        ":picture",
        "//models/load:file_kind",
        "//sdk/base:errors",
        "@host//:fmt",
        "@host//:jpeg",
        "@host//:png",
        "@host//:tiff",
        "@host//:webp",
        "@stb//:bmp",
    ],
)

cc_library(
    name = "image_input",
    srcs = ["image_input.cc"],
    hdrs = ["image_input.h"],
    visibility = ["//:calib_layer"],
    deps = [
        ":interface",
        "//models/graph:shape",
        "//sdk/base:errors",
        "@host//:fmt",
    ],
)

cc_library(
    name = "file_list",
    srcs = ["file_list.cc"],
    hdrs = ["file_list.h"],
    deps = [
        ":decode",
        "@host//:fmt",
    ],
)

cc_library(
    name = "labels_csv",
    srcs = ["labels_csv.cc"],
    hdrs = ["labels_csv.h"],
    visibility = ["//tests/fuzz/readers:__pkg__"],
    deps = [
        ":classes",
        ":csv",
        ":file_list",
        ":interface",
        ":label_table",
        ":names",
        "//sdk/base:errors",
        "@host//:fmt",
    ],
)

cc_library(
    name = "folder",
    srcs = ["folder.cc"],
    hdrs = ["folder.h"],
    deps = [
        ":classes",
        ":decode",
        ":file_list",
        ":interface",
        ":labels_csv",
        ":names",
        ":walk",
        "//sdk/base:errors",
        "@host//:fmt",
    ],
)

cc_library(
    name = "image_dataset",
    srcs = ["image_dataset.cc"],
    hdrs = ["image_dataset.h"],
    linkopts = ["-pthread"],
    deps = [
        ":decode",
        ":file_list",
        ":image_input",
        ":interface",
        "//sdk/base:errors",
        "//sdk/image:preprocess",
        "@host//:fmt",
    ],
)

cc_library(
    name = "test_files",
    testonly = True,
    srcs = ["test_files.cc"],
    hdrs = ["test_files.h"],
    visibility = ["//:calib_layer"],
    deps = [
        ":interface",
        ":npy",
        ":npz",
        "//sdk/base:testing",
        "@host//:png",
        "@host//:zip",
    ],
)

cc_test(
    name = "array_dataset_test",
    size = "small",
    srcs = ["array_dataset_test.cc"],
    deps = [
        ":dataset",
        ":test_files",
        "//sdk/base:testing",
    ],
)

cc_test(
    name = "array_files_test",
    size = "small",
    srcs = ["array_files_test.cc"],
    data = [
        "testdata/arrays.npz",
        "@fashion_mnist",
        "@fashion_mnist//:t10k-images-idx3-ubyte.gz",
    ],
    env = {"FASHION_MNIST": "$(rootpath @fashion_mnist//:t10k-images-idx3-ubyte.gz)"},
    deps = [
        ":dataset",
        ":npy",
        ":test_files",
        "//sdk/base:testing",
    ],
)

cc_test(
    name = "image_dataset_test",
    size = "small",
    srcs = ["image_dataset_test.cc"],
    data = glob(["testdata/*"]),
    deps = [
        ":dataset",
        ":test_files",
        "//sdk/base:testing",
    ],
)

cc_test(
    name = "output_test",
    size = "small",
    srcs = ["output_test.cc"],
    deps = [
        ":npz_writer",
        ":output_file",
        ":test_files",
        "//sdk/base:testing",
    ],
)

cc_test(
    name = "preprocess_options_test",
    size = "small",
    srcs = ["preprocess_options_test.cc"],
    deps = [
        ":preprocess_options",
        "//sdk/base:testing",
    ],
)

cc_test(
    name = "sampling_test",
    size = "small",
    srcs = ["sampling_test.cc"],
    deps = [
        ":sampling",
        "//sdk/base:testing",
    ],
)

cc_library(
    name = "result_file",
    srcs = [
        "result_file.cc",
    ],
    hdrs = [
        "result_file.h",
    ],
    visibility = ["//:calib_layer"],
    deps = [
        ":output_file",
        "//sdk/format:mapped_file",
        "//sdk/format:reader",
        "@host//:fmt",
    ],
)

cc_library(
    name = "joined_dataset",
    srcs = ["joined_dataset.cc"],
    hdrs = ["joined_dataset.h"],
    deps = [
        ":array_dataset",
        ":file_list",
        ":interface",
        ":npy",
        "@host//:fmt",
    ],
)

filegroup(
    name = "test_data",
    srcs = glob(["testdata/*"]),
    visibility = ["//tests:__subpackages__"],
)

cc_library(
    name = "array_files",
    srcs = ["array_files.cc"],
    hdrs = ["array_files.h"],
    deps = [
        ":byte_source",
        ":file_list",
        ":idx",
        ":joined_dataset",
        ":npy",
        ":npz",
        "//models/load:file_kind",
        "@host//:fmt",
    ],
)

cc_library(
    name = "targets",
    srcs = ["targets.cc"],
    hdrs = ["targets.h"],
    visibility = ["//:calib_layer"],
    deps = [
        ":array_dataset",
        ":array_files",
        ":decode",
        ":folder",
        ":interface",
        "@host//:fmt",
    ],
)

cc_library(
    name = "path_claim",
    srcs = ["path_claim.cc"],
    hdrs = ["path_claim.h"],
    visibility = ["//:calib_layer"],
    deps = [
        "//calib/transport:descriptor",
        "//sdk/base:errors",
    ],
)

cc_library(
    name = "csv",
    srcs = ["csv.cc"],
    hdrs = ["csv.h"],
    deps = [
        ":byte_source",
        "//sdk/base:errors",
    ],
)

cc_library(
    name = "names",
    srcs = ["names.cc"],
    hdrs = ["names.h"],
    deps = [
        "@host//:utf8proc",
    ],
)

cc_library(
    name = "classes",
    srcs = ["classes.cc"],
    hdrs = ["classes.h"],
    visibility = ["//:calib_layer"],
    deps = [
        ":csv",
        ":file_list",
        ":interface",
        ":names",
        "//sdk/base:errors",
        "@host//:fmt",
    ],
)

cc_library(
    name = "walk",
    srcs = ["walk.cc"],
    hdrs = ["walk.h"],
    deps = [
        "//sdk/base:errors",
        "@host//:fmt",
    ],
)

cc_library(
    name = "file_finder",
    srcs = ["file_finder.cc"],
    hdrs = ["file_finder.h"],
    deps = [
        ":file_list",
        ":names",
        ":walk",
        "//sdk/base:errors",
        "@host//:fmt",
    ],
)

cc_library(
    name = "label_table",
    srcs = ["label_table.cc"],
    hdrs = ["label_table.h"],
    deps = [
        ":csv",
        ":file_finder",
        ":file_list",
        "//sdk/base:errors",
        "@host//:fmt",
    ],
)

cc_library(
    name = "pixel_arrays",
    srcs = ["pixel_arrays.cc"],
    hdrs = ["pixel_arrays.h"],
    deps = [
        ":image_input",
        ":interface",
        "//sdk/base:errors",
        "//sdk/image:preprocess",
        "@host//:fmt",
    ],
)

cc_library(
    name = "array_labels",
    srcs = ["array_labels.cc"],
    hdrs = ["array_labels.h"],
    deps = [
        ":binding",
        ":number_type",
        ":stored_array",
        "//sdk/base:errors",
        "@host//:fmt",
    ],
)
