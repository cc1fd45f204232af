exports_files([
    "conda_env.sh",
    "debian_mirror.sh",
    "host.txt",
])
