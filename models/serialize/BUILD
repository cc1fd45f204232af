cc_library(
    name = "serialize",
    srcs = [
        "read.cc",
        "write.cc",
    ],
    hdrs = ["serialize.h"],
    implementation_deps = [
        "//models/quant:precision",
        "//sdk/format:checksum",
        "//sdk/format:packing",
        "//sdk/format:preprocessing",
        "//sdk/format:reader",
        "//sdk/format:verify",
    ],
    visibility = ["//:calib_layer"],
    deps = ["//models/graph"],
)

cc_test(
    name = "serialize_test",
    size = "small",
    srcs = ["serialize_test.cc"],
    data = ["//sdk/format:testdata"],
    deps = [
        ":serialize",
        "//models/quant:precision",
        "//tests/support:results",
        "//sdk/format:mapped_file",
    ],
)
