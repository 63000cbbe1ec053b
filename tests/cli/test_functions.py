"""The table of functions, and the promise behind it."""

import re

from support import FOOTHILL, ROOT, execute


def table(*arguments):
    done = execute([*FOOTHILL, "functions", *arguments])
    return dict(re.findall(r"^\| `(\w+)` \| (\w+) \|", done.stdout, re.MULTILINE))


def test_a_part_of_a_name_selects():
    assert table("aclrtsnapshotprocesslock") == {"aclrtSnapShotProcessLock": "unsupported"}
    assert table("aclrtCreateStreamWith") == {"aclrtCreateStreamWithConfig": "built"}
    refused = execute([*FOOTHILL, "functions", "cudaMalloc"])
    assert (refused.returncode, refused.stdout) == (2, "")


def test_every_built_function_of_the_runtime_is_named_in_a_test():
    built = {name for name, state in table("acl/acl_rt.h").items() if state == "built"}
    sources = [path for path in (ROOT / "tests").rglob("*") if path.suffix in (".py", ".cpp", ".asc", ".h")]
    assert built - {word for path in sources for word in re.findall(r"\w+", path.read_text())} == set()
    assert len(built) >= 300
