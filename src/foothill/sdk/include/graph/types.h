// The graph engine's data types, which the host functions of the high-level API take.
#pragma once

#include <cstdint>

// Each with its value, and its size as GetSizeByDataType gives it.
#define FOOTHILL_GE_DATA_TYPES(TYPE)                   \
  TYPE(DT_FLOAT, 0, 4)                                 \
  TYPE(DT_FLOAT16, 1, 2)                               \
  TYPE(DT_INT8, 2, 1)                                  \
  TYPE(DT_INT32, 3, 4)                                 \
  TYPE(DT_UINT8, 4, 1)                                 \
  TYPE(DT_INT16, 6, 2)                                 \
  TYPE(DT_UINT16, 7, 2)                                \
  TYPE(DT_UINT32, 8, 4)                                \
  TYPE(DT_INT64, 9, 8)                                 \
  TYPE(DT_UINT64, 10, 8)                               \
  TYPE(DT_DOUBLE, 11, 8)                               \
  TYPE(DT_BOOL, 12, 1)                                 \
  TYPE(DT_STRING, 13, 16)                              \
  TYPE(DT_DUAL_SUB_INT8, 14, 1)                        \
  TYPE(DT_DUAL_SUB_UINT8, 15, 1)                       \
  TYPE(DT_COMPLEX64, 16, 8)                            \
  TYPE(DT_COMPLEX128, 17, 16)                          \
  TYPE(DT_QINT8, 18, 1)                                \
  TYPE(DT_QINT16, 19, 2)                               \
  TYPE(DT_QINT32, 20, 4)                               \
  TYPE(DT_QUINT8, 21, 1)                               \
  TYPE(DT_QUINT16, 22, 2)                              \
  TYPE(DT_RESOURCE, 23, 8)                             \
  TYPE(DT_STRING_REF, 24, -1)                          \
  TYPE(DT_DUAL, 25, 5)                                 \
  TYPE(DT_VARIANT, 26, 8)                              \
  TYPE(DT_BF16, 27, 2)                                 \
  TYPE(DT_UNDEFINED, 28, -1)                           \
  TYPE(DT_INT4, 29, kDataTypeSizeBitOffset + 4)        \
  TYPE(DT_UINT1, 30, kDataTypeSizeBitOffset + 1)       \
  TYPE(DT_INT2, 31, kDataTypeSizeBitOffset + 2)        \
  TYPE(DT_UINT2, 32, kDataTypeSizeBitOffset + 2)       \
  TYPE(DT_COMPLEX32, 33, 4)                            \
  TYPE(DT_HIFLOAT8, 34, 1)                             \
  TYPE(DT_FLOAT8_E5M2, 35, 1)                          \
  TYPE(DT_FLOAT8_E4M3FN, 36, 1)                        \
  TYPE(DT_FLOAT8_E8M0, 37, 1)                          \
  TYPE(DT_FLOAT6_E3M2, 38, kDataTypeSizeBitOffset + 6) \
  TYPE(DT_FLOAT6_E2M3, 39, kDataTypeSizeBitOffset + 6) \
  TYPE(DT_FLOAT4_E2M1, 40, kDataTypeSizeBitOffset + 4) \
  TYPE(DT_FLOAT4_E1M2, 41, kDataTypeSizeBitOffset + 4)

namespace ge {

using graphStatus = uint32_t;
constexpr graphStatus GRAPH_SUCCESS = 0, GRAPH_FAILED = 0xFFFFFFFF;

constexpr int64_t UNKNOWN_DIM = -1, UNKNOWN_DIM_NUM = -2;
constexpr int32_t kDataTypeSizeBitOffset = 1000;  // a size above it counts bits

enum DataType {
#define FOOTHILL_TYPE(name, value, size) name = value,
  FOOTHILL_GE_DATA_TYPES(FOOTHILL_TYPE) DT_MAX
#undef FOOTHILL_TYPE
};

inline int GetSizeByDataType(DataType type) {
#define FOOTHILL_TYPE(name, value, size) \
  if (type == name) return size;
  FOOTHILL_GE_DATA_TYPES(FOOTHILL_TYPE)
#undef FOOTHILL_TYPE
  return -1;
}

}  // namespace ge
