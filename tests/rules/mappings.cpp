#include "cases.h"

constexpr size_t kPage = 2 << 20;

aclrtDrvMemHandle physical() {
  aclrtPhysicalMemProp properties{};
  properties.memAttr = ACL_HBM_MEM_HUGE;
  properties.location.type = ACL_MEM_LOCATION_TYPE_DEVICE;
  aclrtDrvMemHandle handle;
  aclrtMallocPhysical(&handle, kPage, &properties, 0);
  return handle;
}

char* reserve(size_t size) {
  void* start;
  aclrtReserveMemAddress(&start, size, 0, nullptr, 0);
  return static_cast<char*>(start);
}

CASE(mapping_without_access) {
  char* memory = reserve(kPage);
  aclrtMemMapNoAccess(memory, kPage, 0, physical(), 0);  // party
  aclrtMemAccessDesc access{ACL_RT_MEM_ACCESS_FLAGS_READWRITE, {0, ACL_MEM_LOCATION_TYPE_DEVICE}, {}};
  if (fixed) aclrtMemSetAccess(memory, kPage, &access, 1);
  aclrtMemset(memory, 64, 0, 64);  // error: out-of-bounds
}

CASE(memset_into_an_unmapped_neighbour) {
  char* memory = reserve(2 * kPage);
  aclrtMapMem(memory, kPage, 0, physical(), 0);
  aclrtMapMem(memory + kPage, kPage, 0, physical(), 0);
  if (!fixed) aclrtUnmapMem(memory + kPage);    // party
  aclrtMemset(memory + kPage - 32, 64, 0, 64);  // error: use-after-free
}

CASE(key_of_freed_memory) {
  void *memory = zeros(16), *imported;
  char key[65];
  aclrtIpcMemGetExportKey(memory, 64, key, sizeof key, ACL_RT_IPC_MEM_EXPORT_FLAG_DISABLE_PID_VALIDATION);
  if (!fixed) aclrtFree(memory);              // party
  aclrtIpcMemImportByKey(&imported, key, 0);  // error: invalid-handle
}

CASE(race_through_two_mappings) {
  aclrtDrvMemHandle shared = physical();
  char *first = reserve(2 * kPage), *second = reserve(kPage);
  aclrtMapMem(first, kPage, 0, physical(), 0);
  aclrtMapMem(first + kPage, kPage, 0, shared, 0);
  aclrtMapMem(second, kPage, 0, shared, 0);
  for (char* start : {first + kPage - 32, second + (fixed ? 32 : 0)}) {
    aclrtMemsetAsync(start, 64, 1, 64, new_stream());  // error: stream-race
  }
  aclrtSynchronizeDevice();
  aclrtUnmapMem(second);
}
