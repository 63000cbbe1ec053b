// A list of tensors in GM, as an operator with a dynamic input gets it.
//
// In 64-bit words: the offset of the pointers in bytes; for each tensor its dims and its index (32 bits each) and then
// its shape, which takes one word even for no dims; the pointers. The first index may hold the count instead.
#pragma once

#include "basic_api/kernel_tque.h"

namespace AscendC {

template <class T>
class TensorDesc {
 public:
  FOOTHILL_INLINE void SetShapeAddr(uint64_t* shapePtr) { shape_ = shapePtr; }
  FOOTHILL_INLINE uint64_t GetDim() { return dims_; }
  FOOTHILL_INLINE uint64_t GetIndex() { return index_; }
  FOOTHILL_INLINE uint64_t GetShape(uint32_t offset) { return shape_[offset]; }
  FOOTHILL_INLINE T* GetDataPtr() { return data_; }

  // As on a card, the tensor's size is in bytes.
  FOOTHILL_INLINE GlobalTensor<T> GetDataObj() {
    uint32_t bytes = sizeof(T);
    for (uint32_t dim = 0; dim < dims_; ++dim) bytes *= shape_[dim];
    GlobalTensor<T> tensor;
    tensor.SetGlobalBuffer(data_, bytes);
    return tensor;
  }

 private:
  friend class ListTensorDesc;

  uint32_t dims_ = 0, index_ = 0;
  uint64_t* shape_ = nullptr;
  T* data_ = nullptr;
};

class ListTensorDesc {
 public:
  ListTensorDesc() = default;
  FOOTHILL_INLINE ListTensorDesc(void* data, uint32_t length = kUnknown, uint32_t shapeSize = kUnknown) {
    Init(data, length, shapeSize);
  }

  // A card does not look at the length or the count that it is given.
  FOOTHILL_INLINE void Init(void* data, uint32_t = kUnknown, uint32_t = kUnknown) {
    const auto* words = static_cast<const uint64_t*>(data);
    records_ = words + 1, pointers_ = words + words[0] / sizeof(uint64_t);
    dims_ = static_cast<uint32_t>(*records_), count_ = *records_ >> 32;
    if (count_ == 0) count_ = (*(pointers_ - record_words()) >> 32) + 1;
  }

  FOOTHILL_INLINE uint32_t GetSize() { return count_; }

  template <class T>
  FOOTHILL_INLINE T* GetDataPtr(uint32_t index) {
    return reinterpret_cast<T*>(pointer("GetDataPtr", index));
  }

  template <class T>
  FOOTHILL_INLINE void GetDesc(TensorDesc<T>& desc, uint32_t index) {
    desc.dims_ = dims_, desc.index_ = index, desc.data_ = reinterpret_cast<T*>(pointer("GetDesc", index));
    for (uint32_t dim = 0; dim < dims_; ++dim) desc.shape_[dim] = records_[index * record_words() + 1 + dim];
  }

 private:
  static constexpr uint32_t kUnknown = 0xffffffff;

  FOOTHILL_INLINE uint32_t record_words() const { return dims_ == 0 ? 2 : 1 + dims_; }
  FOOTHILL_INLINE uint64_t pointer(const char* name, uint32_t index) const {
    foothill::require_range(name, "index", index, 0, int64_t{count_} - 1);
    return pointers_[index];
  }

  const uint64_t *records_ = nullptr, *pointers_ = nullptr;
  uint32_t dims_ = 0, count_ = 0;
};

}  // namespace AscendC
