"""The JavaScript libraries that a site carries. Each file is fetched once, and held to its checksum."""

import hashlib
import shutil
import subprocess
import tarfile
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

from trainers.data.progress import Progress, silent
from trainers.data.public.download import Patience, fetch, find, search_folders
from trainers.data.public.sources import Mirror, Source
from trainers.errors import UserError
from trainers.storage import write_atomically

# Each serves a package's files as they were published. The last is for mainland China.
CDNS = ("https://cdn.jsdelivr.net/npm", "https://unpkg.com", "https://cdn.jsdmirror.com/npm")
_PATIENCE = Patience(timeout=10, attempts=1)  # a blocked address is met once for each file
_NPM_SECONDS = 600


class File(NamedTuple):
    name: str  # in a site. Many servers know no type for `.mjs`
    path: str  # in its package
    megabytes: float
    sha256: str


@dataclass(frozen=True)
class Package:
    name: str
    version: str
    files: tuple[File, ...]

    def source(self, file: File) -> Source:
        mirrors = tuple(Mirror(f"{cdn}/{self.name}@{self.version}/{file.path}", file.sha256) for cdn in CDNS)
        return Source(file.name, self.name, f"{self.version}-{file.name}", file.megabytes, mirrors)


PACKAGES = (
    Package(
        "onnxruntime-web",
        "1.31.1",
        (
            File(
                "onnxruntime.js",
                "dist/ort.wasm.bundle.min.mjs",
                0.08,
                "51bd7168175767324ab0acfcfc4ca94a096a3826e3ebac9ccc4f195eb865f8dd",
            ),
            File(
                "onnxruntime.wasm",
                "dist/ort-wasm-simd-threaded.wasm",
                15,
                "4b884c203b0fa48d057be3332c65513ff85aa3c5bddd6946acc0fab7ecda001d",
            ),
        ),
    ),
    Package(
        "@huggingface/tokenizers",
        "0.2.0",
        (
            File(
                "tokenizers.js",
                "dist/tokenizers.min.mjs",
                0.04,
                "258e46332101335ce8d95aed7745b19ac3b46d37f3e159a89cf894c2ea9b1d3a",
            ),
            File(
                "tokenizers-LICENSE.txt",
                "LICENSE",
                0.02,
                "c71d239df91726fc519c6eb72d318ec65820627232b2f796219e87dcf35d0ab4",
            ),
        ),
    ),
    Package(
        "hash-wasm",  # the browser's own SHA-256 needs HTTPS, and it has no CRC-32
        "4.12.0",
        (
            File(
                "hash-wasm.js",
                "dist/index.esm.min.js",
                0.22,
                "81ad292c6823ea75efef9afe5cbedc5c6c5a85113b32a97b74f5353097a95211",
            ),
            File(
                "hash-wasm-LICENSE.txt",
                "LICENSE",
                0.01,
                "c14dea172f72f2714284a0ac2ab1b00b5352a01409d58255a46227ffc541debd",
            ),
        ),
    ),
    Package(
        "papaparse",
        "5.7.2",
        (
            File(
                "papaparse.js",
                "papaparse.min.js",
                0.02,
                "d2009fd09efaec312e3174c4b6c91ea9b6bf7896cab171de79794d535cb1910a",
            ),
            File(
                "papaparse-LICENSE.txt",
                "LICENSE",
                0.01,
                "99aa68e4b42758b09828a46515f70369e5463458ab7a990189f641af2b8d9b4e",
            ),
        ),
    ),
)


def library_files(progress: Progress = silent) -> dict[str, bytes]:
    """By their names in a site. npm, if it is here, knows the user's own registry, and is asked first."""
    contents = {}
    for package in PACKAGES:
        if not all(find(package.source(file)) for file in package.files) and (npm := shutil.which("npm")):
            progress(f"Fetching {package.name} with npm", 0, 0)
            with suppress(subprocess.SubprocessError):
                _fetch_with_npm(npm, package)
        for file in package.files:
            path = fetch(package.source(file), progress, _PATIENCE)
            contents[file.name] = path.read_bytes()
            if not _is_whole(file, contents[file.name]):
                raise UserError(f"{path} does not match its checksum. Delete it, and export again.")
    return contents


def _fetch_with_npm(npm: str, package: Package) -> None:
    with TemporaryDirectory() as scratch:
        command = [npm, "pack", "--ignore-scripts", "--fetch-retries=0", f"{package.name}@{package.version}"]
        subprocess.run(command, cwd=scratch, check=True, capture_output=True, timeout=_NPM_SECONDS)
        wanted = {f"package/{file.path}": file for file in package.files}
        with tarfile.open(next(Path(scratch).glob("*.tgz"))) as archive:
            for member in archive:
                if (file := wanted.get(member.name)) and (stream := archive.extractfile(member)):
                    content = stream.read()
                    if _is_whole(file, content):
                        write_atomically(search_folders()[-1] / package.source(file).filename, content)


def _is_whole(file: File, content: bytes) -> bool:
    return hashlib.sha256(content).hexdigest() == file.sha256
