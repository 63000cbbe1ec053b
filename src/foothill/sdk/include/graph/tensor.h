// The graph engine's shape, which the host functions of the high-level API take.
#pragma once

#include <cstddef>
#include <vector>

#include "graph/types.h"

namespace ge {

class Shape {
 public:
  Shape() = default;
  explicit Shape(const std::vector<int64_t>& dims) : dims_(dims) {}

  std::vector<int64_t> GetDims() const { return dims_; }
  size_t GetDimNum() const { return dims_.size() == 1 && dims_[0] == UNKNOWN_DIM_NUM ? 0 : dims_.size(); }
  int64_t GetDim(size_t index) const { return index < dims_.size() ? dims_[index] : 0; }

  graphStatus SetDim(size_t index, int64_t value) {
    if (index >= dims_.size()) return GRAPH_FAILED;
    dims_[index] = value;
    return GRAPH_SUCCESS;
  }

  // The number of elements: -1 if a dimension is unknown, and 0 for a scalar or if the number overflows.
  int64_t GetShapeSize() const {
    int64_t size = !dims_.empty();
    for (int64_t dim : dims_) {
      if (dim == UNKNOWN_DIM || dim == UNKNOWN_DIM_NUM) return UNKNOWN_DIM;
      if (__builtin_mul_overflow(size, dim, &size)) return 0;
    }
    return size;
  }

 private:
  std::vector<int64_t> dims_;
};

}  // namespace ge
