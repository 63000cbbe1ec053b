"""The cache's limit, and `foothill cache`. Every cache here is a scratch one."""

import os
import shlex
import subprocess
import sys
import time
from pathlib import Path

import pytest
from support import FOOTHILL, ROOT, execute

from foothill import cache
from foothill.errors import UsageError

DAY = 24 * 3600


@pytest.fixture
def root(tmp_path, monkeypatch):
    monkeypatch.setenv("FOOTHILL_CACHE_DIR", str(tmp_path / "缓 存"))
    monkeypatch.setenv(cache.LIMIT_VARIABLE, "5")
    return tmp_path / "缓 存"


def store(root, area, name, days):
    """An entry of just over 1 MiB, last used so long ago."""
    (entry := root / area / (name * 16)).mkdir(parents=True)
    (entry / "data").write_bytes(os.urandom(1 << 20))
    os.utime(entry, (time.time() - days * DAY,) * 2)
    return entry


def left(root):
    return "".join(sorted(path.parent.name[0] for path in root.glob("*/*/data")))


def build(name):
    with cache.locked(entry := cache.directory("programs") / (name * 16)):
        entry.mkdir(exist_ok=True)


def test_the_least_recently_used_go_when_something_new_is_built(root):
    for name, days in zip("abcde", (9, 8, 7, 6, 5), strict=True):
        store(root, "programs", name, days)
    store(root, "sdk", "1", 40), store(root, "sdk", "2", 20)
    build("a")
    assert left(root) == "12abcde"
    os.utime(root / "programs" / ("a" * 16), (0, 0))  # this process has used it for a long time
    build("f")
    assert left(root) == "2ade"

    store(root, "programs", "b", 8)
    build("0")
    assert left(root) == "2abde"  # it has only just been measured


def test_clearing_spares_what_is_in_use_or_not_ours(root):
    busy, tree = store(root, "programs", "a", 1), store(root, "sdk", "1", 99)
    store(root, "programs", "b", 0), store(root, "programs", "x", 1), store(root, "photos", "c", 1)
    for name, days in ("killed", 2), ("running", 0):
        (staging := tree.with_name(f".staging-{name}")).mkdir()
        os.utime(staging, (time.time() - days * DAY,) * 2)
    shown = execute([*FOOTHILL, "cache"]).stdout.splitlines()
    assert (shown[0], shown[-2].split()) == (str(root), ["Total", "3", "3.0", "MiB"])

    script = "import pathlib, sys, foothill.cache as c\nwith c.locked(pathlib.Path(sys.argv[1])): print()\ninput()"
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen([sys.executable, "-uc", script, busy], **pipes) as user:
        user.stdout.readline()
        assert "Kept 1.0 MiB that running programs" in execute([*FOOTHILL, "cache", "clear"]).stdout
        assert left(root) == "1acx"
        user.kill()
    assert "Removed 2.0 MiB" in execute([*FOOTHILL, "cache", "clear", "--sdk"]).stdout
    assert (left(root), [each.name for each in tree.parent.iterdir()]) == ("cx", [".staging-running"])


def test_a_full_disk_and_then_eight_first_runs_at_once(sdk, tmp_path):
    (disk := tmp_path / "disk").mkdir()
    if execute(["sh", "-c", 'unshare -rm mount -t tmpfs none "$0"', disk]).returncode:
        pytest.skip("this user cannot mount a small disk")
    run = shlex.join([*FOOTHILL, "run", str(ROOT / "examples/scale.asc")])
    script = f"""
        mount -t tmpfs -o size=1m none disk
        ln -s "$0" disk/objects  # spares the engine's compile
        {run}; echo "status $?"
        mount -o remount,size=1g disk
        for _ in 1 2 3 4 5 6 7 8; do {run} & done; wait
        ls -d disk/sdk/*/ disk/sdk/.*/ | grep -vc '/\\.*/$'
    """
    command = ["unshare", "-rm", "sh", "-c", script, cache.directory("objects")]
    done = execute(command, cwd=tmp_path, env={"FOOTHILL_CACHE_DIR": str(disk)})
    assert done.stdout == "status 2\n" + "Ascend910B1: 0 2 4 ... 8190\n" * 8 + "1\n", done.stderr
    assert "No space left on device" in done.stderr
    assert done.stderr.count("building the SDK") == 1


def test_each_name_of_this_python_finds_the_same_sdk(sdk):
    pythons = [each for each in Path(sys.executable).parent.glob("python*") if each.samefile(sys.executable)]
    assert {execute([each, "-m", "foothill", "sdk"]).stdout for each in pythons} == {f"{sdk.root}\n"}


@pytest.mark.parametrize("limit", ["4G", "0", "-1"])
def test_a_bad_limit_is_refused(root, monkeypatch, limit):
    monkeypatch.setenv(cache.LIMIT_VARIABLE, limit)
    with pytest.raises(UsageError, match="whole number of MiB"):
        cache.directory("programs")
