"""The examples, and the package as it is installed."""

import shutil
import sys
import zipfile

import pytest
from support import ROOT, execute

from foothill import cache


def test_scale(run):
    done = run("examples/scale.asc", cwd=ROOT)
    assert (done.status, done.stdout, done.stderr) == (0, "Ascend910B1: 0 2 4 ... 8190\n", "")


def test_ping_pong(run):
    done = run("examples/ping_pong.asc", cwd=ROOT)
    assert (done.status, done.stdout, done.stderr) == (0, "98304 of 98304 values are 9\n", "")


def test_countdown_graph(run):
    done = run("examples/countdown_graph.cpp", cwd=ROOT)
    assert (done.status, done.stdout, done.stderr) == (0, "after launch 1: 55\nafter launch 2: 110\n", "")


@pytest.mark.parametrize("generator", ["Unix Makefiles", "Ninja"])
def test_cmake_project(run, generator):
    if generator == "Unix Makefiles" and not shutil.which("make"):
        pytest.skip("make is not installed")
    script = 'cmake -S "$1" -G "$2" && cmake --build . && ctest'
    done = run("sh", "-c", script, "-", ROOT / "examples/cmake_project", generator)
    assert (done.status, done.results) == (0, []), done.stdout + done.stderr
    assert "100% tests passed" in done.stdout


def test_the_wheel_works_outside_the_checkout(sdk, tmp_path):
    built = execute([sys.executable, "-m", "hatchling", "build", "-t", "wheel", "-d", tmp_path], cwd=ROOT)
    assert built.returncode == 0, built.stderr
    (wheel,) = tmp_path.glob("foothill-*-py3-none-any.whl")
    zipfile.ZipFile(wheel).extractall(tmp_path / "site packages")
    shutil.copy(ROOT / "examples/scale.asc", tmp_path)
    (tmp_path / "a cache").mkdir()
    (tmp_path / "a cache/objects").symlink_to(cache.directory("objects"))  # spares the engine's compile
    environment = {"PYTHONPATH": str(tmp_path / "site packages"), "FOOTHILL_CACHE_DIR": str(tmp_path / "a cache")}
    done = execute(
        [sys.executable, "-m", "foothill", "run", "--html=page.html", "scale.asc"], cwd=tmp_path, env=environment
    )
    assert done.stdout == "Ascend910B1: 0 2 4 ... 8190\n", done.stderr
    assert "class Timeline" in (tmp_path / "page.html").read_text()
    (launcher,) = tmp_path.glob("a cache/sdk/*/bin/bisheng")
    assert "site packages" in launcher.read_text()
