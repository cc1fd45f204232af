"""What the scripts of a release share. `./bazelw run` starts them, in their runfiles."""

import argparse
import gzip
import hashlib
import os
import subprocess
import sys
import tarfile
import tempfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

VERSION = os.environ["TARE_VERSION"]
NOTICES = Path("THIRD_PARTY_NOTICES.md")
DEVICE_SOURCES = [
    Path("..", name)
    for name in ("cpuinfo", "flatbuffers", "fxdiv", "highway", "pthreadpool", "xnnpack")
]


class ReleaseError(Exception):
    """Says what was found, and what to do."""


def anonymous(entry: tarfile.TarInfo) -> tarfile.TarInfo:
    """So that the same files give the same checksum."""
    entry.uid = entry.gid = entry.mtime = 0
    entry.uname = entry.gname = ""
    entry.mode = 0o755 if entry.mode & 0o100 else 0o644
    return entry


@contextmanager
def archive(folder: Path, name: str) -> Iterator[Path]:
    """Yields an empty folder NAME to fill, then writes NAME.tar.gz and prints its checksum."""
    folder.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=folder, prefix=".tare.") as scratch:
        contents = Path(scratch, name)
        contents.mkdir()
        yield contents
        draft = Path(scratch, f"{name}.tar.gz")
        with (
            gzip.GzipFile(draft, "wb", compresslevel=6, mtime=0) as compressed,
            tarfile.open(fileobj=compressed, mode="w") as tar,
        ):
            tar.add(contents, name, filter=anonymous)
        with draft.open("rb") as file:
            digest = hashlib.file_digest(file, "sha256").hexdigest()
        print(f"{digest}  {draft.replace(folder / draft.name)}")


def run(job: Callable[[Path], None], description: str | None) -> None:
    """Calls the job with the folder that the command line names."""
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("folder", type=Path)
    try:
        job(os.environ["BUILD_WORKING_DIRECTORY"] / parser.parse_args().folder)
    except (ReleaseError, OSError, subprocess.CalledProcessError) as error:
        print(f"error: {error}", file=sys.stderr)
        sys.exit(2)
