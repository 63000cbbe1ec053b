"""The settings file, warnings as errors, and the cap on printed findings."""

import sys

import pytest
from support import built, execute, foothill_run

from foothill.card import settings_file
from foothill.card.settings import Choices, Settings
from foothill.errors import UsageError

PROGRAM = """#include <cstdio>
#include "acl/acl.h"
int main(int count, char**) {
  void* memory;
  aclrtSetDevice(0);
  aclrtMalloc(&memory, 8, ACL_MEM_MALLOC_HUGE_FIRST);
  aclrtFree(memory);
  int status = aclrtSetDevice(91);
  aclrtSetDevice(92);
  aclrtSetDevice(93);
  if (count > 1) aclrtFree(memory);
  if (count > 1) aclrtFree(memory);
  printf("%s %d", aclrtGetSocName(), status);
}
"""
FILE = """# 项目设置表
chip = "ascend910b4"  # 芯片
devices = 2
warnings-as-errors = true
max-findings = 1

[[suppress]]
rule = "invalid-handle"
"""
PYPROJECT = "[tool.foothill]\n" + FILE.replace("[[suppress]]", "[[tool.foothill.suppress]]")
INVALID_DEVICE = 107001


@pytest.fixture(scope="module")
def program(sdk, tmp_path_factory):
    source = tmp_path_factory.mktemp("源 代码") / "main.cpp"
    source.write_text(PROGRAM)
    return built(sdk, source)


@pytest.fixture
def inside(tmp_path):
    """A directory of a project whose settings were saved on a Chinese Windows, under a broken pyproject.toml."""
    (directory := tmp_path / "我的 项目/build").mkdir(parents=True)
    (directory.parent / "foothill.toml").write_bytes(FILE.replace("\n", "\r\n").encode("gbk"))
    (directory / "pyproject.toml").write_text('[project\ndependencies = ["foothill"]')
    return directory


def test_the_file_decides_a_run(program, inside):
    done = foothill_run(inside, program, "free twice")
    assert (done.status, done.stdout) == (66, f"Ascend910B4 {INVALID_DEVICE}")
    assert [(each["level"], bool(each["suppressions"])) for each in done.results] == [
        *[("error", False)] * 3,
        *[("error", True)] * 2,
    ]
    assert (done.stderr.count("error[api-error]"), done.stderr.count("max-findings is 1")) == (1, 1)
    assert done.stderr.endswith("foothill: 3 errors\n")


def test_flags_beat_variables_and_those_the_file(program, inside):
    variables = {"FOOTHILL_CHIP": "ASCEND910B2", "FOOTHILL_WARNINGS_AS_ERRORS": "1", "FOOTHILL_MAX_FINDINGS": "2"}
    done = foothill_run(inside, "--no-warnings-as-errors", "--max-findings=0", program, env=variables)
    assert (done.status, done.stdout) == (0, f"Ascend910B2 {INVALID_DEVICE}")
    assert done.stderr.count("warning[api-error]") == 3


def test_the_cap_never_hides_the_first_error(program, tmp_path):
    done = foothill_run(tmp_path, "--max-findings=2", program, "free twice")
    assert (done.stderr.count("warning[api-error]"), done.stderr.count("error[invalid-handle]")) == (2, 1)
    assert (done.status, len(done.results)) == (66, 5)


def test_the_file_counts_under_set_env(sdk, program, inside):
    done = execute(["bash", "-c", 'source "$0/set_env.sh" && "$1" twice', sdk.root, program], cwd=inside)
    assert (done.returncode, done.stdout) == (0, f"Ascend910B4 {INVALID_DEVICE}")
    assert (done.stderr.count("error["), done.stderr.count("max-findings is 1")) == (1, 1)


def test_the_card_fixture_follows_the_file(sdk, inside):
    (inside.parent / "test_it.py").write_text("""
import foothill, pytest

def test_it(card):
    assert card.chip == "Ascend910B4"
    with pytest.raises(foothill.FindingError, match=r"error.uninitialized"):
        card.empty(8).numpy()
""")
    done = execute([sys.executable, "-m", "pytest", "test_it.py"], cwd=inside.parent)
    assert "1 passed" in done.stdout, done.stdout


def chosen(directory, suppressions=None):
    file = settings_file.find(directory)
    settings, policy = Settings.resolve({}, file=file), Choices({}.get, file).policy(suppressions)
    return settings.chip.name, settings.devices, policy.max_findings, [each.rules for each in policy.suppressions]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "gbk"])
@pytest.mark.parametrize(("name", "text"), [("foothill.toml", FILE), ("pyproject.toml", PYPROJECT)], ids=["own", "py"])
def test_files_as_people_save_them(tmp_path, name, text, encoding):
    (tmp_path / name).write_bytes(text.replace("\n", "\r\n").encode(encoding))
    assert chosen(tmp_path) == chosen(tmp_path, str(tmp_path / name)) == ("Ascend910B4", 2, 1, [("invalid-handle",)])
    assert chosen(tmp_path, "")[-1] == []


def test_values_in_gbk(tmp_path):
    (tmp_path / "foothill.toml").write_bytes('[[suppress]]\npath = "第三方 库"\nreason = "已知"'.encode("gbk"))
    (entry,) = settings_file.find(tmp_path).accepted
    assert (entry.paths[0], entry.reason) == ("第三方 库", "已知")


def test_only_the_nearest_counts(tmp_path, inside):
    (inside / "pyproject.toml").write_text("[tool.foothill]\nversion = 1\ndevices = 3")
    assert chosen(inside) == ("Ascend910B1", 3, 0, [])
    (inside / "foothill.toml").write_text("")
    assert chosen(inside) == ("Ascend910B1", 1, 0, [])


@pytest.mark.parametrize(
    "data",
    [b"\xff\0[", b"tool = 'foothill'", b"[tool.foothill-extra\n", b"# [tool.foothill]\n=", b"foothill=" + b"[" * 9999],
    ids=range(5),
)
def test_a_pyproject_of_others_is_passed_over(inside, data):
    (inside / "pyproject.toml").write_bytes(data)
    assert chosen(inside)[0] == "Ascend910B4"


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("max_findings = 1", "unknown key 'max_findings'. Did you mean 'max-findings'"),
        ('chip = "Ascend910B44"', "unknown chip 'Ascend910B44'. Did you mean Ascend910B4"),
        ("version = 2\nnovelty = 1", "the version is 2, .* upgrade Foothill"),
        ("devices = 17", "from 1 to 16"),
        ("devices = true", "`devices` must be a whole number"),
        ('leaks = "no"', "`leaks` must be true or false"),
        ("max-findings = -1", "`max-findings` must be from 0"),
        ("chip = Ascend910B4", "line 2"),
        ('suppress = [{path = "café"}]', "line 2 is not UTF-8"),
        ('suppress = [{rule = "leek"}]', "entry 1: .* Did you mean 'leak'"),
    ],
)
@pytest.mark.parametrize(("name", "heading"), [("foothill.toml", "# é"), ("pyproject.toml", "[tool.foothill]")])
def test_a_bad_file_is_refused_with_the_cause(tmp_path, name, heading, line, message):
    (tmp_path / name).write_bytes(f"{heading}\n{line}\n".encode("latin-1"))
    with pytest.raises(UsageError, match=f"{name}: .*{message}"):
        settings_file.find(tmp_path)
