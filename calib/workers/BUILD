package(default_visibility = ["//:calib_layer"])

cc_library(
    name = "team",
    hdrs = [
        "team.h",
    ],
)

cc_library(
    name = "mpi_library",
    srcs = [
        "mpi_library.cc",
    ],
    hdrs = [
        "mpi_library.h",
    ],
    deps = [
        "//sdk/base:errors",
        "@host//:fmt",
        "@mpi",
    ],
)

cc_library(
    name = "mpi_team",
    srcs = [
        "mpi_team.cc",
    ],
    hdrs = [
        "mpi_team.h",
    ],
    deps = [
        ":mpi_library",
        ":team",
        "@host//:fmt",
    ],
)

cc_library(
    name = "launch",
    srcs = [
        "launch.cc",
    ],
    hdrs = [
        "launch.h",
    ],
    deps = [
        ":mpi_library",
        "//sdk/base:errors",
        "@host//:fmt",
    ],
)

cc_test(
    name = "team_test",
    size = "small",
    srcs = [
        "team_test.cc",
    ],
    deps = [
        ":team",
        "//sdk/base:testing",
    ],
)

cc_library(
    name = "agreement",
    hdrs = [
        "agreement.h",
    ],
    deps = [
        ":team",
        "//sdk/base:errors",
        "@host//:fmt",
    ],
)
