"""The C++ overloads of acl_rt_api.h."""

from support import line_of

PROGRAM = """#include <cstdio>
#include "acl/acl_rt_api.h"
int main() {
  int *device, *pinned, *managed, values[2] = {6, 7}, *from[] = {values, values + 1};
  aclrtStream stream;
  aclrtEvent event;
  aclrtSetDevice(0), aclrtCreateStream(&stream, 3, 0), aclrtCreateEvent(&event, ACL_EVENT_SYNC);
  aclrtMalloc(&device, 8), aclrtMallocHost(&pinned, 8), aclrtMemAllocManaged(&managed, 8);
  int* to[] = {device + 1, device};
  size_t sizes[] = {4, 4}, failed;
  aclrtMemcpyBatchAttr up{{0, ACL_MEM_LOCATION_TYPE_DEVICE}, {0, ACL_MEM_LOCATION_TYPE_HOST}, {}};
  aclrtMemcpyBatch(to, sizes, from, sizes, 2, up);
  aclrtMemcpyBatchAsync(to, sizes, from, sizes, 2, up, &failed, stream);
  aclrtMemcpyAsync(pinned, 8, device, 8, ACL_MEMCPY_DEVICE_TO_HOST, stream);
  aclrtRecordEvent(event, stream), aclrtStreamWaitEvent(nullptr, event, 60), aclrtSynchronizeStream(nullptr, -1);
  std::printf("%d %d\\n", pinned[0], pinned[1]);
  aclrtSynchronizeDevice(-2);
}
"""


def test_typed_pointers_and_short_names(run, tmp_path):
    (tmp_path / "typed.cpp").write_text(PROGRAM)
    done = run("typed.cpp")
    assert (done.stdout, done.rules) == ("7 6\n", ["api-error"]), done.stderr
    assert line_of(done.results[0]["locations"][0]) == 17
