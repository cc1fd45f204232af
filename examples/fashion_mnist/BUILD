exports_files(
    ["model.onnx"],
    visibility = ["//visibility:public"],
)
