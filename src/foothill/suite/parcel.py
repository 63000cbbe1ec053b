"""The files and variables that a suite needs on a machine which shares no file system with this one."""

import itertools
import os
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Self

from foothill.card import options, settings_file
from foothill.errors import UsageError
from foothill.findings import suppressions
from foothill.suite import discovery
from foothill.suite.job import Job

MAX_BYTES = 64 << 20
MAX_FILES = 10_000
_VARIABLES = (*(option.variable for option in options.ALL), suppressions.VARIABLE, "ASCEND_RT_VISIBLE_DEVICES")
_INCLUDE = re.compile(rb'#[ \t]*include[ \t]*"([^"\n\0]{1,255})"')


@dataclass(frozen=True)
class Parcel:
    root: Path
    files: Mapping[Path, tuple[bytes, int]]  # the content and the mode, by absolute path
    variables: Mapping[str, str]

    @classmethod
    def pack(cls, jobs: Sequence[Job]) -> Self:
        """The folders of the programs and of their headers, the settings, and whatever those files include."""
        variables = {name: os.environ[name] for name in _VARIABLES if name in os.environ}
        root = Path.cwd()
        settings = (folder / name for folder in (root, *root.parents) for name in settings_file.NAMES)
        singles = [*(job.program for job in jobs), *filter(Path.is_file, settings)]
        if name := variables.get(suppressions.VARIABLE):
            variables[suppressions.VARIABLE] = os.path.relpath(name)
            singles.append(Path(name))
        folders = {Path(folder) for job in jobs for folder in (str(job.program.parent), *job.header_folders)}
        walks = (discovery.files_under(folder) for folder in sorted(folders) if folder.is_dir())
        return cls(root, _read(itertools.chain(singles, *walks)), variables)

    def unpack(self, mirror: Path) -> tuple[Path, dict[str, str]]:
        """Makes `mirror` stand for the sender's `/`, so relative paths hold. Gives the directory and environment."""
        for path, (content, mode) in self.files.items():
            copy = mirror / path.relative_to("/")
            copy.parent.mkdir(parents=True, exist_ok=True)
            copy.write_bytes(content)
            copy.chmod(mode)
        directory = mirror / self.root.relative_to("/")
        directory.mkdir(parents=True, exist_ok=True)
        inherited = {name: value for name, value in os.environ.items() if name not in _VARIABLES}
        return directory, inherited | dict(self.variables)


def _read(paths: Iterable[Path]) -> dict[Path, tuple[bytes, int]]:
    files: dict[Path, tuple[bytes, int]] = {}
    total = 0
    for first in paths:
        pending = [first]
        while pending:
            path = Path(os.path.normpath(pending.pop().absolute()))
            if path in files:
                continue
            status = path.stat()
            total += status.st_size
            if total > MAX_BYTES or len(files) >= MAX_FILES:
                raise UsageError(
                    f"--ray ships at most {MAX_BYTES >> 20} MiB in {MAX_FILES} files, and {os.path.relpath(path)} "
                    "goes past that. Each program's folder is shipped whole, so keep other large files outside it."
                )
            content = path.read_bytes()
            files[path] = content, status.st_mode & 0o777
            pending += _included(path, content)
    return files


def _included(path: Path, content: bytes) -> Iterator[Path]:
    """Such as "../common/check.h". A header with an absolute path is looked for there on the worker."""
    names = (os.fsdecode(name) for name in _INCLUDE.findall(content))
    return filter(Path.is_file, (path.parent / name for name in names if not name.startswith("/")))
