"""The device code that `bisheng -dc` leaves in an object file, for the final link to gather."""

import json
import re
from collections.abc import Iterator, Sequence
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Self

from foothill import __version__
from foothill.errors import UsageError

# What such an object calls the kernel binary. Another linker's message about it thus says what to do.
BINARY_SYMBOL = "foothill_objects_from_dc_must_be_linked_by_bisheng"
_MAGIC = b"FOOTHILL DEVICE CODE\n"


@dataclass(frozen=True)
class DeviceCode:
    arch: int
    automatic_sync: bool
    variables: list[str]
    objects: dict[str, bytes]  # by the kind of core
    version: str = __version__

    def to_bytes(self) -> bytes:
        sizes = {kind: len(code) for kind, code in self.objects.items()}
        return b"".join([_MAGIC, json.dumps(asdict(self) | {"objects": sizes}).encode(), b"\n", *self.objects.values()])

    @classmethod
    def all_in(cls, path: Path) -> Iterator[Self]:
        """Of an object file, or of all members of an archive."""
        data = path.read_bytes()
        for found in re.finditer(re.escape(_MAGIC) + rb"(\{.*\})\n", data):
            fields, position = json.loads(found[1]), found.end()
            if fields["version"] != __version__:
                raise UsageError(f"{path} was compiled with -dc by Foothill {fields['version']}; compile it again")
            for kind, size in fields["objects"].items():
                fields["objects"][kind], position = data[position : position + size], position + size
            yield cls(**fields)


def gather(inputs: Sequence[str]) -> list[DeviceCode]:
    """From a link's files, and from the static libraries that it names."""
    folders, libraries = (_values(inputs, option) for option in ("-L", "-l"))
    paths = [Path(each) for each in inputs if each.endswith((".o", ".a")) and not each.startswith("-")]
    for name in libraries:
        candidates = (Path(folder, f"lib{name}{suffix}") for folder in folders for suffix in (".so", ".a"))
        paths += [path for path in [each for each in candidates if each.exists()][:1] if path.suffix == ".a"]
    files = dict.fromkeys(path.resolve() for path in paths if path.is_file())
    return [code for path in files for code in DeviceCode.all_in(path)]


def _values(words: Sequence[str], option: str) -> list[str]:
    following = zip(words, [*words[1:], ""], strict=True)
    return [word.removeprefix(option) or value for word, value in following if word.startswith(option)]
