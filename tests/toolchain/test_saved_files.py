"""Sources as people save them give what clean ones give."""

import re
import shutil

import pytest
from support import ROOT, execute, foothill_run, line_of

from foothill.toolchain import preprocessor
from foothill.toolchain.gnu import CompileError

# In GBK the second byte of 誠 and of 運 is a backslash.
FILES = {
    "源 码/核 函数.asc": """#include "acl/acl.h"  // 運
#include "算 子.h"
#define LAUNCH(kernel) \\
  kernel<<<1, \\
           0>>>
int main() {
  aclrtSetDevice(0);  // k<<<1>>>() 誠
  LAUNCH(移位)(
      7);
  aclrtSynchronizeDevice();
  移位
      <<<1
      >>>(8);
  aclrtSynchronizeDevice();
  aclrtFree((void*)64);
  printf("%s %s %s\\n", "誠", R"(k<<<1>>>()
運)", kWord);
}
""",
    "头 文件/算 子.h": """#pragma once
#include "kernel_operator.h"
#include "词.h"
__global__ __vector__ void 移位(int 数) {
  AscendC::LocalTensor<float> x(AscendC::TPosition::VECCALC, 0, 64);  // 運
  AscendC::Duplicate(x, 1.0f, 64);
  printf("第 %d 誠\\n", 数);  // 誠
  if (数 == 8) /* 未对齐 */ AscendC::Adds(x[1], x, 1, 8);
}
""",
    "头 文件/词.h": 'const char* const kWord = "昇腾";\n',
}
PRINTED = "[AIV Block 0/1] 第 7 誠\n[AIV Block 0/1] 第 8 誠\n誠 k<<<1>>>()\n運 昇腾\n"


def save(folder, files, encodings):
    for (name, text), encoding in zip(files.items(), encodings, strict=True):
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text, encoding, newline="\r\n")


def test_a_cmake_project_in_three_encodings(sdk, tmp_path):
    project = tmp_path / "我的 项目"
    save(project, FILES, ["gbk", "gbk", "utf-8-sig"])
    (project / "CMakeLists.txt").write_text("""cmake_minimum_required(VERSION 3.20)
find_package(ASC REQUIRED)
project(saved LANGUAGES ASC)
add_executable(main "源 码/核 函数.asc")
target_include_directories(main PRIVATE "源 码/../头 文件")
""")
    done = foothill_run(project, "sh", "-c", "cmake -B '构 建' -G Ninja >&2 && ninja -C '构 建' >&2 && '构 建/main'")
    assert done.stdout == PRINTED, done.stderr
    assert [line_of(result["locations"][0]) for result in done.results] == [8, 15]
    assert "--> 头 文件/算 子.h:8:25" in done.stderr
    assert " 8 |   if (数 == 8) /* 未对齐 */ AscendC::Adds(x[1], x, 1, 8);\n" in done.stderr
    assert "--> 源 码/核 函数.asc:15:3" in done.stderr
    assert sorted(map(int, re.findall(r":(\d+): warning: in GBK", done.stderr))) == [1, 5, 7, 7, 16]

    assert "no work to do" in execute(["ninja", "-n"], cwd=project / "构 建").stdout
    (project / "头 文件/算 子.h").touch()
    assert "Building ASC" in execute(["ninja", "-n"], cwd=project / "构 建").stdout


@pytest.mark.parametrize("encodings", [("utf-8", "gbk", "utf-16"), ("utf-16", "utf-8-sig", "gbk"), ("gbk",) * 3])
def test_each_file_may_have_an_encoding_of_its_own(tmp_path, monkeypatch, encodings):
    files = {
        "主/a.c": '#include "乙.h"\n"甲" __FILE__\n',
        "real/乙.h": '// 誠\n#include "丙.h"\n',
        "real/丙.h": '"運"\n',
    }
    save(tmp_path, files, encodings)
    (tmp_path / "link").symlink_to(tmp_path / "real")
    (tmp_path / "scratch 目录").mkdir()
    monkeypatch.chdir(tmp_path / "主")
    command, output = ["g++", "-I", "../link", str(tmp_path / "主/a.c")], tmp_path / "scratch 目录/a.ii"
    text, _ = preprocessor.run(command, output)
    assert re.findall('".*?"', re.sub(r"(?m)^#.*", "", text)) == ['"運"', '"甲"', f'"{tmp_path}/主/a.c"']
    assert [(tmp_path / name).read_text(each) for name, each in zip(files, encodings, strict=True)] == [*files.values()]

    (tmp_path / "real/丙.h").write_text("// 誠\n#error stop\n", "gbk")
    with pytest.raises(CompileError, match=r"\n\.\./link/丙\.h:2:2: error: #error stop"):
        preprocessor.run(command, output)


def test_a_suffix_in_capitals(run, tmp_path):
    shutil.copy(ROOT / "examples/scale.asc", tmp_path / "SCALE.ASC")
    assert run("SCALE.ASC").stdout == "Ascend910B1: 0 2 4 ... 8190\n"
