cc_library(
    name = "cuda_driver",
    srcs = [
        "cuda_driver.cc",
    ],
    hdrs = [
        "cuda_driver.h",
    ],
    deps = [
        "//sdk/base:errors",
        "@host//:fmt",
    ],
)

cc_library(
    name = "checks",
    srcs = [
        "checks.cc",
    ],
    hdrs = [
        "checks.h",
    ],
    implementation_deps = [
        ":cuda_driver",
        "//calib/workers:mpi_library",
        "//sdk/runtime",
        "@host//:fmt",
        "@host//:libtorch",
    ],
    visibility = ["//:calib_layer"],
)
