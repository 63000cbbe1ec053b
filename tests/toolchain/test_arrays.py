"""Declarations in a core's memories, intrinsics without a header, and the C API on another architecture."""

import pytest

from foothill.engine.binary import KernelBinary
from foothill.toolchain import arrays
from foothill.toolchain.gnu import CompileError
from foothill.toolchain.tokens import Source

PROGRAM = """#include "acl/acl.h"
template <int kId>
__aicore__ float through_an_array(float value) {
  __ubuf__ volatile float cell[9];
  cell[8] = value;
  if constexpr (kId > 0) value = through_an_array<kId - 1>(value + 1);
  return cell[8] + value;
}
__aicore__ int vmax(int a, int b) { return a > b ? a : b; }
__ubuf__ float* const high = (__ubuf__ float*)4096;

__global__ __vector__ void Many() { printf("%f\\n", through_an_array<39>(0)); }
__global__ __vector__ void Raw() {
  __ubuf__ float x[64];
  __ubuf__ __align__(1024) float unused[64];
  set_vector_mask(0, 0xff);
  vector_dup(x, 1.5f, 1, 1, 1, 8, 0);
  vadd(x + 8, x, x, 1, 1, 1, 1, 8, 8, 8);
  printf("%f %d %p %p\\n", x[15], vmax('a', 2), x + 1, high);
}
#ifndef KERNELS_ONLY
int main() { aclrtSetDevice(0); Many<<<1>>>(); Raw<<<1>>>(); return aclrtSynchronizeDevice(); }
#endif
"""


def test_more_arrays_than_windows_and_intrinsics_beside_the_users_names(run, tmp_path):
    (tmp_path / "main.asc").write_text(PROGRAM)
    done = run("main.asc")
    assert (done.status, done.stderr) == (0, "")
    printed = [line.partition("] ")[2] for line in done.stdout.splitlines()]
    assert printed == [f"{sum(range(40)) + 39}.000000", "3.000000 97 0x4 0x1000"]


def test_each_kernel_counts_the_arrays_that_it_reaches(run, tmp_path):
    (tmp_path / "main.asc").write_text(PROGRAM)
    assert run("bisheng", "--aicore-only", "-DKERNELS_ONLY", "main.asc", "-o", "kernels.o").status == 0
    kernels = KernelBinary.from_bytes((tmp_path / "kernels.o").read_bytes()).kernels
    assert {kernel.name: kernel.static_bytes for kernel in kernels} == {"Many": 40 * 64, "Raw": 256}


def rewritten(text):
    source = Source(
        '# 1 "a.asc"\n' + text.replace("__ubuf__", "__foothill_ubuf__").replace("__ca__", "__foothill_ca__")
    )
    arrays.rewrite(source)
    return source.render()


@pytest.mark.parametrize(
    "text",
    [
        "void f(__ubuf__ float x[4], __ubuf__ float*) {}",
        "void f(__ubuf__ float*) const; int n = sizeof(__ubuf__ float*) + 1;",
        "template <class T> __ubuf__ T* f() { __ubuf__ T *p, *q; __ubuf__ T (*rows)[4]; __ubuf__ T copy = *p; }",
        "struct alignas(32) S { public: __ubuf__ float member[4]; };",
        "void f() { typedef __ubuf__ float F; using G = __ubuf__ float; g<__ubuf__ float>(); }",
    ],
)
def test_what_declares_no_array_is_left_alone(text):
    assert rewritten(text).split("\n")[1] == text.replace("__ubuf__", " " * 8)


@pytest.mark.parametrize(
    ("statement", "words"),
    [
        ("__ubuf__ float x[];", "'x' needs a size"),
        ("extern __ca__ half x[];", "only an 'extern __ubuf__' array"),
        ("__ubuf__ float x[2] = {1, 2};", "does not support an initial value for 'x'"),
        ("__ubuf__ float x[2], *p;", "declare pointers apart"),
    ],
)
def test_refusals(statement, words):
    with pytest.raises(CompileError, match=rf"a\.asc:2: error: .*{words}"):
        rewritten(f"void f() {{\n{statement} }}")


ON_3510 = """#include "acl/acl.h"
#include "c_api/asc_simd.h"
__global__ __vector__ void Rows(__gm__ int32_t* data) {
  __ubuf__ int32_t rows[3][16];
  asc_set_copy_pad_val(-1);
  asc_lock(PIPE_MTE2, 1);
  asc_copy_gm2ub_align(rows[0], data, 2, 12, 1, 0, true, asc_load_l2_cache_mode::NOTALLOC_KEEP, 20, 64);
  asc_copy_gm2ub_align(rows[2], data + 9, 1, 8, 0, 0, true, 0, 0, 0);
  asc_unlock(PIPE_MTE2, 1);
  asc_lock(PIPE_MTE3, 1);
  asc_copy_ub2gm_align(data + 16, rows[0], 3, 16, 0, 20, 64);
  asc_unlock(PIPE_MTE3, 1);
}
int main() {
  int32_t values[32], *data;
  for (int at = 0; at < 32; ++at) values[at] = at;
  aclrtSetDevice(0);
  aclrtMalloc((void**)&data, sizeof values, ACL_MEM_MALLOC_HUGE_FIRST);
  aclrtMemcpy(data, sizeof values, values, sizeof values, ACL_MEMCPY_HOST_TO_DEVICE);
  Rows<<<1, 0, nullptr>>>(data);
  aclrtSynchronizeDevice();
  aclrtMemcpy(values, sizeof values, data, sizeof values, ACL_MEMCPY_DEVICE_TO_HOST);
  for (int value : values) printf("%d ", value);
}
"""


def test_copies_and_mutexes_of_dav_3510(run, tmp_path):
    (tmp_path / "main.asc").write_text(ON_3510)
    done = run("--chip", "Ascend950PR_9599", "main.asc")
    assert (done.status, done.stderr) == (0, "")
    assert list(map(int, done.stdout.split())) == [*range(16), -1, 0, 1, 2, 20, -1, 5, 6, 7, 25, 9, 10, -1, -1, 30, 31]
