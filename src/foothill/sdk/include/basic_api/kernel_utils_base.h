// AscendCUtils is internal to the vendor's library, but kernels borrow these from it.
#pragma once

#include "basic_api/kernel_utils.h"
#include "foothill/mask.h"
#include "foothill/results.h"

namespace AscendC {

struct AscendCUtils {
  FOOTHILL_INLINE static int64_t GetRsvdCnt() {
    return foothill::read_result("GetRsvdCnt", foothill::ResultRegister::kKept);
  }

  FOOTHILL_INLINE static void SetOverflow(uint64_t ctrlValue) { SetCtrlSpr<48, 48>(ctrlValue == 1); }

  static constexpr int32_t GetC0Size() { return DEFAULT_C0_SIZE; }
  static constexpr int32_t GetC0Count(int32_t dtypeSize) { return DEFAULT_C0_SIZE / dtypeSize; }
  static constexpr int32_t GetBitSize(int32_t byteSize) { return byteSize * ONE_BYTE_BIT_SIZE; }
};

}  // namespace AscendC
