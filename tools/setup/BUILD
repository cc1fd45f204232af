exports_files([
    "conda_env.sh",
    "cuda.txt",
    "debian_mirror.sh",
    "host.txt",
    "mpi.txt",
    "openssh.txt",
])

filegroup(
    name = "launcher_files",
    testonly = True,
    srcs = [
        "bazel.txt",
        "common.sh",
        "conda_env.sh",
        "debian_mirror.sh",
    ],
    visibility = ["//tests/launcher:__pkg__"],
)
