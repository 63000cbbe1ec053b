// The workspace: first the system's part, then the user's.
#pragma once

#include "basic_api/kernel_utils.h"

inline __BLOCK_LOCAL__ uint8_t* g_sysWorkspaceReserved = nullptr;

FOOTHILL_INLINE uint8_t* GetSysWorkSpacePtr() { return g_sysWorkspaceReserved; }
FOOTHILL_INLINE void SetSysWorkSpacePtr(uint8_t* workspace) { g_sysWorkspaceReserved = workspace; }

namespace AscendC {

using ::GetSysWorkSpacePtr;

FOOTHILL_INLINE void SetSysWorkspaceForce(uint8_t* workspace) { SetSysWorkSpacePtr(workspace); }
FOOTHILL_INLINE void SetSysWorkspace(uint8_t* workspace) {
  if (GetSysWorkSpacePtr() == nullptr) SetSysWorkSpacePtr(workspace);
}

FOOTHILL_INLINE uint8_t* GetUserWorkspace([[maybe_unused]] uint8_t* workspace) {
#ifdef ASCENDC_CPU_DEBUG
  return workspace;  // the vendor's CPU mode keeps the system's part elsewhere
#else
  // A card ignores the argument, because its launch code has set the same address. Foothill may lack that code.
  return (GetSysWorkSpacePtr() != nullptr ? GetSysWorkSpacePtr() : workspace) + RESERVED_WORKSPACE;
#endif
}

}  // namespace AscendC
