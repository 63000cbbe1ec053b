// The sizes of a core's memories as Ascend C's headers state them, which is not always what the chip has.
#pragma once

#include <cstdint>

namespace foothill {

struct StatedSizes {
  int arch;
  struct {
    uint32_t ub, l1, l0a, l0c, bias;
  } language;  // in KiB, and 0 where none is stated
  struct {
    uint32_t ub, vector, scratch_start, l1, l0c;
  } library;
};

// The host's pass has no architecture, and gets the first.
constexpr StatedSizes kStatedSizes[] = {
    {2201, {192, 512, 64, 128, 1}, {192, 184, 184, 512, 128}},
    {3002, {248, 1024, 64, 128, 1}, {248, 184, 248, 1024, 128}},
    {3003, {128, 1024, 64, 128, 1}, {118, 118, 118, 1024, 128}},
    {3102, {}, {256, 184, 248, 1024, 128}},
    {3113, {128, 512, 32, 64, 1}, {118, 118, 118, 512, 64}},
    {3510, {248, 512, 64, 256, 4}, {248, 248, 248, 512, 256}},
    {5102, {}, {248, 248, 248, 1024, 256}},
};

constexpr StatedSizes kStated = [] {
#ifdef __NPU_ARCH__
  for (const StatedSizes& each : kStatedSizes) {
    if (each.arch == __NPU_ARCH__) return each;
  }
#endif
  return kStatedSizes[0];
}();

// What dav-2201 keeps at the top of UB and L1 for messages between its cores.
constexpr uint32_t kMessageBytes = kStated.arch == 2201 ? 256 : 0;

// What two options of the compiler give back of the UB that it keeps on dav-3510.
#if defined(__ASC_DISABLE_VF_STACK_RESERVED__) && __NPU_ARCH__ == 3510
constexpr uint32_t kFreedStackBytes = 6 << 10;
#else
constexpr uint32_t kFreedStackBytes = 0;
#endif
#if defined(__ASC_DISABLE_RESERVED_UBUF__) && __NPU_ARCH__ == 3510
constexpr uint32_t kFreedScratchBytes = 2 << 10;
#else
constexpr uint32_t kFreedScratchBytes = 0;
#endif

}  // namespace foothill

constexpr uint64_t ASC_UB_SIZE = (foothill::kStated.language.ub << 10) - foothill::kMessageBytes +
                                 foothill::kFreedStackBytes + foothill::kFreedScratchBytes;
constexpr uint64_t ASC_L1_SIZE = (foothill::kStated.language.l1 << 10) - foothill::kMessageBytes;
constexpr uint64_t ASC_L0A_SIZE = foothill::kStated.language.l0a << 10, ASC_L0B_SIZE = ASC_L0A_SIZE;
constexpr uint64_t ASC_L0C_SIZE = foothill::kStated.language.l0c << 10;
constexpr uint64_t ASC_BT_SIZE = foothill::kStated.language.bias << 10;

namespace AscendC {

constexpr uint32_t TOTAL_UB_SIZE = foothill::kStated.library.ub << 10;
constexpr int32_t TOTAL_VEC_LOCAL_SIZE = foothill::kStated.library.vector << 10;
constexpr uint32_t TMP_UB_OFFSET = foothill::kStated.library.scratch_start << 10, TMP_UB_SIZE = 8 << 10;
constexpr uint32_t TOTAL_L1_SIZE = (foothill::kStated.library.l1 << 10) - foothill::kMessageBytes / 2;
constexpr uint32_t TOTAL_L0A_SIZE = 64 << 10, TOTAL_L0B_SIZE = 64 << 10;
constexpr uint32_t TOTAL_L0C_SIZE = foothill::kStated.library.l0c << 10;

}  // namespace AscendC
