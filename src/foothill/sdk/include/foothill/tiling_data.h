// How a kernel reads its tiling. bisheng puts this before a file that uses these macros and does not define them.
#pragma once

#include <cstring>

#define __tiling_data_ptr__ const

#define GET_TILING_DATA(name, tiling) GET_TILING_DATA_WITH_STRUCT(__foothill_tiling_struct__, name, tiling)
#define GET_TILING_DATA_WITH_STRUCT(type, name, tiling) \
  type name;                                            \
  ::memcpy((void*)&name, (const void*)(tiling), sizeof name);
#define GET_TILING_DATA_MEMBER(type, member, name, tiling) \
  GET_TILING_DATA_WITH_STRUCT(decltype(((type*)0)->member), name, &((const type*)(tiling))->member)
#define GET_TILING_DATA_PTR_WITH_STRUCT(type, name, tiling) const type* name = (const type*)(tiling);

#define COPY_TILING_WITH_STRUCT(type, source, name)          \
  GET_TILING_DATA_WITH_STRUCT(type, name##_copy_, &(source)) \
  const type* name = &name##_copy_;
#define COPY_TILING_WITH_ARRAY(type, count, source, name)                    \
  type name##_copy_[count];                                                  \
  ::memcpy((void*)name##_copy_, (const void*)(source), sizeof name##_copy_); \
  const type(*name)[count] = &name##_copy_;
