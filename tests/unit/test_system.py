import os
import re

from support import ROOT

from foothill import system


def test_a_memory_file_has_its_name_and_is_not_inherited():
    with open(system.memory_file("scratch"), "rb") as file:
        assert os.readlink(f"/proc/self/fd/{file.fileno()}").startswith("/memfd:scratch")  # noqa: PTH115
        assert not os.get_inheritable(file.fileno())


def test_the_source_needs_no_call_that_condas_python_lacks():
    lacking = re.compile(r"\b(os|signal)\.(memfd_create|pidfd_\w+|eventfd|copy_file_range|getrandom)\(")
    assert [path.name for path in (ROOT / "src").rglob("*.py") if lacking.search(path.read_text())] == []
