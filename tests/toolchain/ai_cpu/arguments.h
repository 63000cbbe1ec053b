#pragma once

#include <cstdint>

struct Span {
  int32_t* data;
  int64_t count;
};
