from pathlib import Path

from support import ROOT, execute


def test_it_agrees_with_a_plain_array(tmp_path):
    source, program = Path(__file__).with_name("range_map.cpp"), tmp_path / "check"
    flags = ["-std=gnu++17", "-O1", "-D_GLIBCXX_ASSERTIONS", "-I", ROOT / "src/foothill/engine/native"]
    execute(["g++", *flags, source, "-o", program], check=True)
    done = execute([program])
    assert (done.returncode, done.stdout) == (0, "")
