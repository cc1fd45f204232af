"""The Arm platforms, and the cores that tests emulate for each."""

# QEMU's names. Each core makes XNNPACK choose other kernels; the first is the default.
ARM_CPUS = {
    "aarch64": ["cortex-a53", "cortex-a55", "cortex-a72", "cortex-a76", "neoverse-v1"],
    "armv7": ["cortex-a7", "cortex-a15", "max"],
}
