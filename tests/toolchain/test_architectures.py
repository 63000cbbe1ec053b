"""Kernels for chips other than dav-2201, as far as they are built."""

import pytest

SOURCE = """#include "acl/acl.h"
#include "kernel_operator.h"
using namespace AscendC;
__global__ __mix__(1, 1) void Pass(__gm__ int32_t* data, bool computes) {
  InitSocState();
  TPipe pipe;
  TQueBind<TPosition::VECIN, TPosition::VECOUT, 1> queue;
  GlobalTensor<int32_t> tensor;
  tensor.SetGlobalBuffer(data, 16);
  if ASCEND_IS_AIC return;
  pipe.InitBuffer(queue, 1, 32);
  LocalTensor<int32_t> x = queue.AllocTensor<int32_t>();
  DataCopy(x, tensor, 8);
  queue.EnQue(x);
  x = queue.DeQue<int32_t>();
  if (computes) Adds(x, x, 1, 8);
  DataCopy(tensor[8], x, 8);
#ifdef __NPU_ARCH__
  printf("%d %d %d\\n", __NPU_ARCH__, g_coreType, x.GetValue(7));
#endif
  queue.FreeTensor(x);
}
int main(int count, char**) {
  int32_t values[16] = {1, 2, 3, 4, 5, 6, 7, 8}, *data;
  aclrtSetDevice(0);
  aclrtMalloc((void**)&data, 64, ACL_MEM_MALLOC_HUGE_FIRST);
  aclrtMemcpy(data, 64, values, 64, ACL_MEMCPY_HOST_TO_DEVICE);
  Pass<<<1>>>(data, count > 1);
  aclrtSynchronizeDevice();
  aclrtMemcpy(values, 64, data, 64, ACL_MEMCPY_DEVICE_TO_HOST);
  printf("%d\\n", values[14]);
}
"""


@pytest.fixture(autouse=True)
def source(tmp_path):
    (tmp_path / "pass.asc").write_text(SOURCE)


def test_queues_and_copies_run_and_arithmetic_is_unsupported(run):
    chip, core = "Ascend310B1", "3002 0"
    done = run("--chip", chip, "pass.asc")
    assert (done.stdout.partition("] ")[2], done.rules) == (f"{core} 8\n7\n", []), done.stderr
    done = run("--chip", chip, "pass.asc", "computes")
    assert done.rules == ["unsupported"]
    assert f"Adds on dav-{core[:4]}" in done.stderr


def test_a_binary_runs_only_on_its_own_architecture(run):
    done = run("sh", "-c", "bisheng --npu-soc=KirinX90 pass.asc -o pass && ./pass")
    assert done.status == 66
    assert "built for dav-3003, not for Ascend910B1" in done.stderr
