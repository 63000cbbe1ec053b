import os
import sys
import venv

import pytest
from support import FOOTHILL, execute


def test_missing_tools(tmp_path):
    done = execute([*FOOTHILL, "doctor"], env={"PATH": os.fspath(tmp_path)})
    assert done.returncode == 1
    assert "apt install g++" in done.stdout
    assert "apt install binutils" in done.stdout


def environment_with(root, **version_files):
    """The variables of another active environment, whose packages have nothing but a version."""
    venv.create(root, symlinks=True)
    for name, text in version_files.items():
        package = root / "lib/python{}.{}/site-packages".format(*sys.version_info) / name
        package.mkdir()
        (package / "__init__.py").write_text("raise ImportError")
        (package / "version.py").write_text(text)
    return {"VIRTUAL_ENV": str(root), "PATH": f"{root / 'bin'}{os.pathsep}{os.environ['PATH']}"}


CPU, CUDA = "__version__ = '2.13.0+cpu'; cuda = None", "__version__ = '2.13.0+cu130'; cuda = '13.0'"


@pytest.mark.parametrize(
    ("packages", "status", "words"),
    [
        ({"torch": CUDA}, 0, "has no torch-npu"),
        ({"torch": CPU, "torch_npu": "__version__ = '2.13.0.post1'"}, 0, "torch 2.13.0+cpu and torch-npu 2.13.0.post1"),
        ({"torch": CUDA, "torch_npu": "__version__ = '2.13.0'"}, 1, "is for CUDA. Run `pip install"),
        ({"torch": CPU, "torch_npu": "__version__ = '2.9.0rc1'"}, 1, "torch==2.9.0 --index-url"),
        ({"torch_npu": "__version__ = '2.13.0'"}, 1, "has no torch."),
        ({"torch_npu": "broken ("}, 1, "cannot tell"),
    ],
)
def test_pytorch_in_the_users_environment(tmp_path, packages, status, words):
    done = execute([*FOOTHILL, "doctor"], env=environment_with(tmp_path, **packages))
    assert (done.returncode, done.stderr) == (status, "")
    assert words in done.stdout


def test_a_script_runs_in_the_users_environment(run, tmp_path):
    (tmp_path / "where.py").write_text("import sys; print(sys.prefix)")
    assert run("where.py", env=environment_with(tmp_path / "theirs")).stdout == f"{tmp_path / 'theirs'}\n"
