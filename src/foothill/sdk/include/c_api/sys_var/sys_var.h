// Who a core is, and what its registers say.
#pragma once

#include "basic_api/kernel_operator_sys_var_intf.h"
#include "foothill/pointers/control.h"

namespace foothill::pointers {
inline __BLOCK_LOCAL__ uint64_t ffts_base;  // the engine's cores signal each other without it
}

FOOTHILL_INLINE int64_t asc_get_block_idx() { return get_block_idx(); }
FOOTHILL_INLINE int64_t asc_get_block_num() { return get_block_num(); }
FOOTHILL_INLINE int64_t asc_get_sub_block_id() { return AscendC::GetSubBlockIdx(); }
FOOTHILL_INLINE int64_t asc_get_sub_block_num() { return AscendC::GetSubBlockNum(); }
FOOTHILL_INLINE int64_t asc_get_core_id() { return foothill::pointers::registers("asc_get_core_id").core; }
FOOTHILL_INLINE int64_t asc_get_system_cycle() { return AscendC::GetSystemCycle(); }
FOOTHILL_INLINE int64_t asc_get_program_counter() { return AscendC::GetProgramCounter(); }
FOOTHILL_INLINE void asc_get_arch_ver(uint32_t& core_version) { AscendC::GetArchVersion(core_version); }

FOOTHILL_INLINE int64_t asc_get_ctrl() { return foothill::pointers::control("asc_get_ctrl"); }
FOOTHILL_INLINE void asc_set_ctrl(uint64_t config) { foothill::pointers::set_control("asc_set_ctrl", config); }

FOOTHILL_INLINE int64_t asc_get_ffts_base_addr() { return foothill::pointers::ffts_base; }
FOOTHILL_INLINE void asc_set_ffts_base_addr(uint64_t config) { foothill::pointers::ffts_base = config; }

// The cast that follows says which memory it is in.
FOOTHILL_INLINE uint64_t asc_get_phy_buf_addr(uint64_t offset) { return offset; }
