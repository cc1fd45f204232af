package(default_visibility = ["//:sdk_layer"])

cc_library(
    name = "preprocessing",
    hdrs = ["preprocessing.h"],
)
