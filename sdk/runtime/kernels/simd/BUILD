load("//sdk:device_library.bzl", "device_library")
load("//third_party:device_code.bzl", "by_cpu")
load("//tools/cross:device_test.bzl", "device_test")

package(default_visibility = ["//visibility:private"])

device_library(
    name = "interface",
    hdrs = [
        "attention.h",
        "kernels.h",
        "nibbles.h",
    ],
    visibility = ["//sdk/runtime:__pkg__"],
    deps = [
        "//sdk/arith:affine",
        "//sdk/arith:attention",
        "//sdk/arith:float_function",
        "//sdk/arith:integer",
    ],
)

# Highway takes its instruction set from the compiler's options. Its own dispatch would leave out
# NEON on ARMv7.
[
    device_library(
        name = name,
        srcs = [
            "finish.h",
            "nibbles.cc",
            "registers.h",
            "rows.h",
            "vectors.h",
        ] + ([] if name == "neon_dot" else [
            "attention.cc",
            "kernels.cc",
        ]),
        copts = copts + ["-fno-math-errno"],
        implementation_deps = ["@highway"],
        local_defines = [
            "HWY_COMPILE_ONLY_STATIC",
            "HWY_DISABLE_PCLMUL_AES",
            "TARE_SIMD_KERNELS=" + table,
            "TARE_ATTENTION_KERNEL=%sAttention" % table,
            "TARE_NIBBLE_KERNEL=%sNibbles" % table,
        ],
        # A wildcard would skip it on the host, and CI counts that as a failure.
        tags = ["manual"] if cpu in ("aarch64", "armv7") else [],
        target_compatible_with = ["@platforms//cpu:" + cpu] if cpu else [],
        deps = [":interface"],
    )
    for name, table, cpu, copts in [
        (
            "baseline",
            "kBaseline",
            None,
            by_cpu({
                # A tile needs vectors of a known size, which SVE's are not.
                "aarch64": ["-march=armv8-a"],
                "armv7": ["-mfpu=vfpv3-d16"],
                "x86_64": [],
            }),
        ),
        (
            "avx2",
            "kAvx2",
            "x86_64",
            ["-march=haswell"],
        ),
        (
            "avx512",
            "kAvx512",
            "x86_64",
            ["-march=skylake-avx512"],
        ),
        (
            "avx512_vnni",
            "kAvx512Vnni",
            "x86_64",
            [
                "-march=icelake-client",
                "-DHWY_WANT_AVX3_DL",
            ],
        ),
        # Only the products of bytes gain from it.
        (
            "neon_dot",
            "kNeonDot",
            "aarch64",
            ["-march=armv8.2-a+dotprod"],
        ),
        (
            "neon_fma",
            "kNeonFma",
            "armv7",
            ["-mfpu=neon-vfpv4"],
        ),
    ]
]

device_library(
    name = "simd",
    srcs = ["dispatch.cc"],
    hdrs = [
        "attention.h",
        "kernels.h",
        "nibbles.h",
    ],
    visibility = ["//sdk/runtime/kernels:__pkg__"],
    deps = [
        ":baseline",
        ":interface",
    ] + by_cpu({
        "aarch64": [
            ":neon_dot",
            "@cpuinfo",
        ],
        "armv7": [
            ":neon_fma",
            "@cpuinfo",
        ],
        "x86_64": [
            ":avx2",
            ":avx512",
            ":avx512_vnni",
        ],
    }),
)

device_test(
    name = "kernels_test",
    size = "small",
    srcs = ["kernels_test.cc"],
    deps = [
        ":simd",
        "//sdk/arith:float_function",
        "@googletest//:gtest_main",
    ],
)

device_test(
    name = "nibbles_test",
    size = "small",
    srcs = ["nibbles_test.cc"],
    deps = [
        ":simd",
        "@googletest//:gtest_main",
    ],
)
