# A link to .clang-tidy, which stays at the root for editors.
filegroup(
    name = "clang_tidy_config",
    srcs = ["clang-tidy.yaml"],
)
