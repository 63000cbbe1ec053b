// The calls of a Matmul object, whose state the engine keeps. Their opcodes start at 0x800.
//
// Fields that a finding may quote have the vendor's names. Sizes count elements.
#pragma once

#include "foothill/abi/cube.h"

namespace foothill::abi {

constexpr uint32_t kMaxMatmuls = 4;       // in one REGIST_MATMUL_OBJ
constexpr uint16_t kMatmulStartFlag = 9;  // of the cross-core flags: both vector cores have called IterateAll

// A MatmulType. The enums have the values of CubeFormat and LayoutMode.
struct MatrixType {
  enum class Format : uint8_t { kND, kNZ, kAlignedND = 5, kScalar, kVector };
  enum class Layout : uint8_t { kNone, kBSNGD, kSBNGD, kBNGS1S2, kNormal };

  Type type;
  Memory memory;
  Format format;
  Layout layout;
  bool transposable, shared;
};

struct MatmulTiling {
  struct Axes {
    int32_t B, S, N, G, D;
  };

  int32_t M, N, Ka, Kb, singleCoreM, singleCoreN, singleCoreK, baseM, baseN, baseK;
  int32_t depthA1, depthB1, stepM, stepN, stepKa, stepKb, dbL0A, dbL0B, dbL0C;
  int32_t isBias, iterateOrder, shareL1Size, shareL0CSize, BatchNum;
  Axes a, b, c;
};

// What a configuration and a policy change about results, layouts and limits.
struct MatmulOptions {
  enum class Schedule : uint8_t { kNorm, kMdl, kSpecialMdl, kBasicBlock, kIbShare };
  enum class Tiles : uint8_t { kAll, kUpper, kLower, kThreeByThree };
  enum class Batches : uint8_t { kAllInL1, kSomeInL1, kNoneInL1 };

  Schedule schedule;
  Tiles tiles;
  Batches batches;
  bool bias_for_each_batch, partial_output, outer_product, sparse, split_channels, relu, unit_flag;
  bool long_rows, shared_l0, constant_shape;
};

struct MatmulCallbacks {
  struct Load {
    uint64_t matrix, info, data;
    Buffer tile;  // in L1
    int32_t row, column, height, width;
  };
  struct Store {
    uint64_t destination, info, data, scale;
    Buffer sums;  // in L0C
    int32_t row, column, height, width, stride, mode;
    bool to_rows, unit_flag;
  };

  void (*load_a)(Load), (*load_b)(Load), (*store)(Store);
};

// In each of these calls, `matmul` is the object's number. The engine replaces 0 by that of a new object.

struct OpenMatmul {
  static constexpr uint32_t kOpcode = 0x800;

  uint32_t matmul;
  uint32_t place;  // among the objects of REGIST_MATMUL_OBJ
  uint32_t pool;
  bool has_tiling;
  MatmulTiling tiling;
  MatrixType a, b, c, bias;
  MatmulOptions options;
  MatmulCallbacks callbacks;
};

struct SetMatmulInput {
  static constexpr uint32_t kOpcode = 0x801;
  enum class Which : uint8_t { kA, kB, kBias, kIndices, kScales, kWorkspace, kInfo, kData };

  uint32_t matmul;
  Which which;
  Operand tensor;  // or none, for a plain value or for no bias
  uint64_t value;  // or the bytes of a local tensor
  bool transposed;
};

struct SetMatmulShape {
  static constexpr uint32_t kOpcode = 0x802;
  enum class Which : uint8_t { kOriginal, kSingle, kBatches };

  uint32_t matmul;
  Which which;
  int32_t sizes[5];
};

struct MatmulOutput {
  Operand tensor;  // or none, for the workspace
  uint32_t bytes;  // of a local tensor
  uint8_t atomic;
  bool sequential;
};

// How a vector core hears that the cube core is done.
enum class MatmulAnswer : uint8_t { kAtOnce, kToWait, kNever };

struct IterateOnce {
  static constexpr uint32_t kOpcode = 0x803;

  uint32_t matmul;
  bool adds, ahead;   // to the last sums; and all tiles into the workspace
  Operand sums;       // in L0C, if the kernel has its own
  bool more = false;  // the result
};

struct IterateAll {
  static constexpr uint32_t kOpcode = 0x804;

  uint32_t matmul;
  MatmulOutput output;
  MatmulAnswer answer;
  bool fake;
};

struct IterateBatches {
  static constexpr uint32_t kOpcode = 0x805;

  uint32_t matmul;
  MatmulOutput output;
  MatmulAnswer answer;
  uint32_t rounds, stride_a, stride_b;
  bool adds;
};

struct GetTile {
  static constexpr uint32_t kOpcode = 0x806;

  uint32_t matmul;
  MatmulOutput output;
  MatmulAnswer answer;
};

// Waits for the next result in the workspace, and copies it if it is given a tensor.
struct CollectResult {
  static constexpr uint32_t kOpcode = 0x807;

  uint32_t matmul;
  MatmulOutput output;
  bool orders_vector;
  uint64_t address = 0, count = 0;  // the result
};

struct AwaitMatmul {
  static constexpr uint32_t kOpcode = 0x808;

  uint32_t matmul;
};

struct EndMatmul {
  static constexpr uint32_t kOpcode = 0x809;

  uint32_t matmul;
};

// A call that the object's configuration has turned off.
struct DisabledCall {
  static constexpr uint32_t kOpcode = 0x80a;

  const char* option;
  bool hangs;
};

// The cube core works for its vector cores until each of them has left.
struct ServeMatmuls {
  static constexpr uint32_t kOpcode = 0x810;

  uint64_t workspace;
  MatmulCallbacks callbacks[kMaxMatmuls];
};

struct JoinServer {
  static constexpr uint32_t kOpcode = 0x811;
};

struct LeaveServer {
  static constexpr uint32_t kOpcode = 0x812;
};

struct SetMatmulHf32 {
  static constexpr uint32_t kOpcode = 0x813;

  bool enabled, ties_away;
};

}  // namespace foothill::abi
