import os
import re
from pathlib import Path

from support import ROOT

from foothill import system


def test_a_memory_file_has_its_name_and_is_not_inherited():
    with os.fdopen(system.memory_file("scratch"), "rb") as file:
        assert Path(f"/proc/self/fd/{file.fileno()}").readlink().name.startswith("memfd:scratch")
        assert not os.get_inheritable(file.fileno())


def test_the_source_needs_no_call_that_condas_python_lacks():
    lacking = re.compile(r"\b(os|signal)\.(memfd_create|pidfd_\w+|copy_file_range)\(")
    assert [path.name for path in (ROOT / "src").rglob("*.py") if lacking.search(path.read_text())] == []
