"""Runs g++'s preprocessor, which takes one encoding for all files, on a project whose files differ in theirs.

If it met a file that is not UTF-8, it runs again in a mirror of the file system that has that file converted.
"""

import contextlib
import os
import re
import tempfile
from collections.abc import Iterator, Sequence
from pathlib import Path

from foothill.findings.location import MAX_SOURCE_BYTES, decoded
from foothill.toolchain import gnu
from foothill.toolchain.gnu import CompileError
from foothill.toolchain.tokens import user_files

_ABSOLUTE_PATH = re.compile(r"(-I|-iquote|-idirafter|-include|-imacros|)(/.*)", re.DOTALL)


def run(command: Sequence[str], output: Path) -> tuple[str, str]:
    """Writes `output`, and returns its text and the warnings."""
    seen: set[Path] = set()
    warnings = ""
    with tempfile.TemporaryDirectory(dir=output.parent) as folder:
        mirror = _Mirror(Path(folder).resolve())
        while True:
            try:
                diagnostics, failed = mirror.run([*command, "-E"], output), False
            except CompileError as error:
                diagnostics, failed = str(error), True
            text = output.read_bytes().decode(errors="surrogateescape")
            paths = [path for path in map(Path, user_files(text)) if path not in seen]
            seen.update(paths)
            if not (converted := list(_conversions(paths))):
                break
            for path, original, content in converted:
                mirror.substitute(path, content)
                warnings += _backslash_warnings(path, original, content)
        diagnostics = warnings + diagnostics.replace(str(mirror.root), "")
    if failed:
        raise CompileError(diagnostics)
    return text, diagnostics


def _conversions(paths: list[Path]) -> Iterator[tuple[Path, bytes, str]]:
    """A file in no known encoding stays as it is, and so does a name that `#line` made up."""
    for path in paths:
        with contextlib.suppress(OSError, ValueError):
            if path.is_file() and path.stat().st_size <= MAX_SOURCE_BYTES:
                original = path.read_bytes()
                content = decoded(original)
                if not original.endswith(content.encode()):
                    yield path, original, content


def _backslash_warnings(path: Path, original: bytes, content: str) -> str:
    """Such a character swallows the next line or a closing quote in a compiler that is not told of GBK."""
    if content.encode("gb18030") != original:
        return ""
    return "".join(
        f"{path}:{number}: warning: in GBK the second byte of '{last}' is a backslash, "
        "which other compilers may take for an escape; save the file as UTF-8\n"
        for number, row in enumerate(content.split("\n"), 1)
        for last in re.findall(r'([^\0-\x7f])(?:"|\s*$)', row)
        if last.encode("gb18030").endswith(b"\\")
    )


class _Mirror:
    """The file system as symbolic links, except for the directories on the way to a substitute."""

    def __init__(self, root: Path) -> None:
        self.root = root
        self._opened: set[Path] = set()

    def substitute(self, path: Path, content: str) -> None:
        for folder in Path.cwd(), *path.absolute().parents:  # as spelled, so that no `..` leads out of the mirror
            self._open(folder.resolve())
        self._open(path.resolve().parent)
        substitute = self._inside(path.resolve())
        substitute.unlink(missing_ok=True)
        substitute.write_bytes(content.encode())

    def run(self, command: list[str], output: Path) -> str:
        """What it writes names the files by their true paths, even if it fails."""
        with output.open("wb") as file:
            if not self._opened:
                return gnu.run(*command, output=file)
            arguments = [self._argument(word) for word in command[1:]]
            try:
                return gnu.run(command[0], *arguments, output=file, directory=self._inside(Path.cwd()))
            finally:
                root = os.fsencode(self.root)
                rules = [Path(word.removeprefix("-MF")) for word in command if word.startswith("-MF")]
                for path in filter(Path.exists, (output, *rules)):
                    path.write_bytes(path.read_bytes().replace(root, b"").replace(root.replace(b" ", b"\\ "), b""))

    def _argument(self, word: str) -> str:
        found = _ABSOLUTE_PATH.fullmatch(word)
        return f"{found[1]}{self.root}{found[2]}" if found else word

    def _inside(self, path: Path) -> Path:
        return self.root / path.relative_to("/")

    def _open(self, folder: Path) -> None:
        for each in (*reversed(folder.parents), folder):
            if each not in self._opened:
                self._opened.add(each)
                inside = self._inside(each)
                if inside.is_symlink():
                    inside.unlink()
                inside.mkdir(exist_ok=True)
                with contextlib.suppress(PermissionError):
                    for entry in each.iterdir():
                        target = self._inside(Path(os.path.realpath(entry))) if entry.is_symlink() else entry
                        (inside / entry.name).symlink_to(target)
