// A chip's cores and memories, for host code that computes a tiling.
#pragma once

#include <cstdint>
#include <mutex>

#include "foothill/platform.h"

enum class NpuArch : uint32_t {
  DAV_1001 = 1001,
  DAV_2002 = 2002,
  DAV_2201 = 2201,
  DAV_3002 = 3002,
  DAV_3003 = 3003,
  DAV_3102 = 3102,
  DAV_3113 = 3113,
  DAV_3510 = 3510,
  DAV_5102 = 5102,
  DAV_RESV = 0xFFFF
};

namespace platform_ascendc {

enum class CoreMemType { L0_A, L0_B, L0_C, L1, L2, UB, HBM, FB, BT, RESERVED };
enum class ReservedSize { RESERVED_SIZE_8K, RESERVED_SIZE_16K, RESERVED_SIZE_32K };
enum class SocVersion {
  ASCEND910,
  ASCEND910B,
  ASCEND310P,
  ASCEND310B,
  ASCEND950,
  ASCEND910_55,
  ASCEND910_95 = ASCEND950,
  AS31XM1,
  ASCEND031,
  ASCEND035,
  ASCEND310,
  ASCEND610,
  ASCEND610Lite,
  ASCEND910_93,
  BS9SX1A,
  BS9SX2A,
  HI3796CV300CS,
  HI3796CV300ES,
  MC61AM21A,
  MC62,
  SD3403,
  KIRINX90,
  KIRIN9030,
  MC32DM11A,
  ASCEND350,
  RESERVED_VERSION = 99999
};

class PlatformAscendC {
 public:
  explicit PlatformAscendC(const foothillPlatform& chip) : chip_(chip) {}

  SocVersion GetSocVersion() const { return static_cast<SocVersion>(chip_.socVersion); }
  NpuArch GetCurNpuArch() const { return static_cast<NpuArch>(chip_.arch); }
  uint32_t GetCoreNum() const { return chip_.vectorCores; }
  uint32_t GetCoreNumAic() const { return chip_.cubeCores; }
  uint32_t GetCoreNumAiv() const { return chip_.vectorCores; }
  uint32_t GetCoreNumVector() const { return chip_.extraVectorCores; }

  uint32_t GetLibApiWorkSpaceSize() const { return (chip_.arch == 2201 || chip_.arch == 3510 ? 16 : 2) << 20; }
  uint32_t GetResCubeGroupWorkSpaceSize() const { return chip_.arch == 2201 ? 1 << 20 : UINT32_MAX; }
  uint32_t GetResGroupBarrierWorkSpaceSize() const { return GetResCubeGroupWorkSpaceSize(); }

  void ReserveLocalMemory(ReservedSize size) { reserved_ = 8192 << static_cast<int>(size); }

  void GetCoreMemSize(const CoreMemType& memType, uint64_t& size) const {
    uint64_t kept = chip_.arch == 2201 ? 256 : 0;  // for the runtime's messages between cores
    const uint64_t sizes[] = {chip_.l0a,       chip_.l0b,    chip_.l0c,
                              chip_.l1 - kept, chip_.l2,     chip_.ub - kept - reserved_,
                              chip_.hbm,       chip_.fixbuf, chip_.bias};
    size = memType >= CoreMemType::L0_A && memType < CoreMemType::RESERVED ? sizes[static_cast<int>(memType)] : 0;
  }

  // The blocks that a mixed kernel needs for `sliceNum` vector slices, or 0 if the cube cores are too few.
  uint32_t CalcTschNumBlocks(uint32_t sliceNum, uint32_t aicCoreNum, uint32_t aivCoreNum) const {
    if (aicCoreNum == 0 || aivCoreNum < aicCoreNum) return sliceNum;
    uint32_t ratio = aivCoreNum / aicCoreNum, blocks = (sliceNum + ratio - 1) / ratio;
    return ratio == 2 && blocks > aicCoreNum ? 0 : blocks;
  }
  uint32_t CalcTschBlockDim(uint32_t sliceNum, uint32_t aicCoreNum, uint32_t aivCoreNum) const {
    return CalcTschNumBlocks(sliceNum, aicCoreNum, aivCoreNum);
  }

 private:
  foothillPlatform chip_;
  uint32_t reserved_ = 0;
};

class PlatformAscendCManager {
 public:
  // The first call that succeeds decides the chip.
  static PlatformAscendC* GetInstance(const char* customSocVersion = nullptr) {
    static std::mutex mutex;
    static PlatformAscendC* instance = nullptr;
    std::lock_guard<std::mutex> lock(mutex);
    foothillPlatform chip;
    if (instance == nullptr && foothillGetPlatform(customSocVersion, &chip) == 0) instance = new PlatformAscendC(chip);
    return instance;
  }
};

}  // namespace platform_ascendc
