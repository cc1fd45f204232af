exports_files(
    ["reference/operators.md"],
    visibility = ["//models/load:__pkg__"],
)
