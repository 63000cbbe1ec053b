"""What Atlas A3 adds to shared memory."""

PROGRAM = """
#include <cstdio>
#include "acl/acl.h"
int main() {
  constexpr size_t kPage = 2 << 20;
  aclrtSetDevice(0);
  aclrtPhysicalMemProp properties{};
  properties.memAttr = ACL_HBM_MEM_HUGE;
  properties.location.type = ACL_MEM_LOCATION_TYPE_DEVICE;
  aclrtDrvMemHandle handle;
  void *first, *second, *exported, *imported;
  aclrtMallocPhysical(&handle, kPage, &properties, 0);
  aclrtReserveMemAddress(&first, kPage, 0, nullptr, 0);
  aclrtReserveMemAddress(&second, kPage, 0, nullptr, 0);
  aclrtMapMem(first, kPage, 0, handle, 0);
  aclrtMemMapSelectedLink(second, kPage, first, ACL_RT_MEM_LINK_IDX_1);
  aclrtMemsetD32(first, 4, 42, 1);

  char key[65];
  int32_t pid, value = 0;
  aclrtDeviceGetBareTgid(&pid);
  aclrtServerPid server{0, &pid, 1};
  aclrtMalloc(&exported, 4, ACL_MEM_MALLOC_HUGE_FIRST);
  aclrtMemcpy(exported, 4, second, 4, ACL_MEMCPY_DEVICE_TO_DEVICE);
  aclrtIpcMemGetExportKey(exported, 4, key, sizeof key, 0);
  aclrtIpcMemImportPidInterServer(key, &server, 1);
  aclrtIpcMemImportByKey(&imported, key, 0);
  aclrtMemcpy(&value, 4, imported, 4, ACL_MEMCPY_DEVICE_TO_HOST);

  aclrtMemFabricHandle fabric;
  aclrtMemExportToShareableHandleV2(handle, 0, ACL_MEM_SHARE_HANDLE_TYPE_FABRIC, &fabric);
  std::printf("%d %d", value, aclrtMemSetPidToShareableHandleV2(&fabric, ACL_MEM_SHARE_HANDLE_TYPE_FABRIC, &pid, 1));
}
"""


def test_a_second_link_server_lists_and_fabric_handles(run, tmp_path):
    (tmp_path / "links.cpp").write_text(PROGRAM)
    done = run("links.cpp", env={"FOOTHILL_CHIP": "Ascend910_9391"})
    assert (done.stdout, done.stderr) == ("42 0", "")
