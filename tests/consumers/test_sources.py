"""How a library's sources are fetched, with a mirror and an upstream project that are folders."""

import hashlib
import io
import tarfile
import unittest

from artifacts import CHECKOUT, new_folder
from workspace import Workspace

SOURCES = {"LICENSE": "Free.\n", "src/a/lib.c": "int one = 1;\n"}
# The output of sha256sum for the files, hashed again.
FILES_SHA256 = hashlib.sha256(
    "".join(
        f"{hashlib.sha256(text.encode()).hexdigest()}  {path}\n" for path, text in SOURCES.items()
    ).encode()
).hexdigest()
PATCH = "--- a/src/a/lib.c\n+++ b/src/a/lib.c\n@@ -1 +1 @@\n-int one = 1;\n+int two = 2;\n"

RULES = f"""
local_repository(name = "tare", path = "{CHECKOUT}")
load("@tare//third_party:debian.bzl", "debian_packages")
load("@tare//third_party:source_archive.bzl", "source_archive")
"""


def write_archive(path, files, top=""):
    """Returns its checksum."""
    with tarfile.open(path, "w:gz") as archive:
        for name, text in files.items():
            entry = tarfile.TarInfo(top + name)
            entry.size = len(text)
            archive.addfile(entry, io.BytesIO(text.encode()))
    return hashlib.sha256(path.read_bytes()).hexdigest()


class SourceTest(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        cls.app = Workspace()
        cls.addClassCleanup(cls.app.bazel, "shutdown")
        cls.app.use_workspace_file("")
        cls.app.options.append("--repository_cache=")
        cls.app.write("BUILD", "")
        cls.app.write("lib.patch", PATCH)

    def setUp(self):
        self.mirror = new_folder()
        self.debian = self.mirror / "pool/main/lib_1.orig.tar.gz"
        self.debian.parent.mkdir(parents=True)
        self.debian_sha256 = write_archive(self.debian, SOURCES)
        self.upstream = new_folder() / "v1.tar.gz"
        write_archive(self.upstream, SOURCES | {"tool.exe": "Debian drops this."}, "lib-1/")

    def query(self, rule, status, env=None):
        self.app.write("WORKSPACE", RULES + rule)
        env = env or {"TARE_DEBIAN_MIRROR": self.mirror.as_uri()}
        return self.app.bazel("query", "@lib//:*", status=status, env=env).stderr

    def fetch(self, status=0, env=None):
        rule = f"""
source_archive(name = "lib", build_file = "//:BUILD", patches = ["//:lib.patch"],
               debian = "{self.debian.name}", debian_sha256 = "{self.debian_sha256}",
               files = ["LICENSE", "src/*.c"], files_sha256 = "{FILES_SHA256}",
               upstream = "{self.upstream.as_uri()}")
"""
        return self.query(rule, status, env)

    def assert_has_only_the_patched_sources(self):
        folder = self.app.outputs / "external/lib"
        files = {str(p.relative_to(folder)): p for p in folder.rglob("*") if p.is_file()}
        self.assertEqual(files.keys() - {"BUILD.bazel", "REPO.bazel", "WORKSPACE"}, SOURCES.keys())
        self.assertEqual(files["src/a/lib.c"].read_text(), "int two = 2;\n")

    def test_debian_comes_first(self):
        write_archive(self.upstream, {"LICENSE": "This would be refused."})
        self.fetch()
        self.assert_has_only_the_patched_sources()

    def test_upstream_serves_when_debian_has_dropped_the_file(self):
        self.debian.unlink()
        self.fetch()
        self.assert_has_only_the_patched_sources()

    def test_upstream_serves_when_apt_knows_no_mirror(self):
        no_sources = new_folder() / "apt.conf"
        no_sources.write_text(f'Dir::Etc "{new_folder()}";\n')
        env = {"APT_CONFIG": str(no_sources), "TARE_DEBIAN_MIRROR": ""}
        self.fetch(env=env)
        self.assert_has_only_the_patched_sources()

        self.upstream = self.upstream.with_name("gone.tar.gz")
        self.assertRegex(self.fetch(7, env), "could not fetch .*gone.tar.gz.* no Debian mirror")

    def test_other_files_from_upstream_are_refused(self):
        self.debian.unlink()
        for why, files in {
            "changed": SOURCES | {"src/a/lib.c": "int one = 0;\n"},
            "added": SOURCES | {"src/more.c": ""},
            "missing": {"LICENSE": SOURCES["LICENSE"]},
        }.items():
            with self.subTest(why):
                write_archive(self.upstream, files, "lib-1/")
                self.assertRegex(self.fetch(7), f"v1.tar.gz have the SHA-256 .*not {FILES_SHA256}")

    def test_other_files_from_debian_are_refused(self):
        self.debian_sha256 = write_archive(self.debian, SOURCES | {"LICENSE": "Not free.\n"})
        self.assertRegex(self.fetch(7), f"orig.tar.gz have the SHA-256 .*not {FILES_SHA256}")

    def test_a_dropped_binary_package_names_the_remedy(self):
        rule = f"""
debian_packages(name = "lib", build_file = "//:BUILD", packages = {{"lib.deb": "{FILES_SHA256}"}})
"""
        self.assertRegex(self.query(rule, 7), "only Debian has.*lib.deb.*set TARE_DEBIAN_MIRROR")
