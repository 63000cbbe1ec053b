// Tensors: typed windows on global memory and on a core's own memories.
#pragma once

#include "basic_api/kernel_common.h"

namespace foothill {

template <class T>
FOOTHILL_INLINE T get_value(const abi::Operand& operand) {
  T value;
  engine.scalar("GetValue", &operand, &value, sizeof(T), false);
  return value;
}

template <class T>
FOOTHILL_INLINE void set_value(const abi::Operand& operand, T value) {
  engine.scalar("SetValue", &operand, &value, sizeof(T), true);
}

}  // namespace foothill

namespace AscendC {

template <class T>
class GlobalTensor {
 public:
  using PrimType = T;

  FOOTHILL_INLINE void SetGlobalBuffer(T* buffer, uint64_t bufferSize = 0) { data_ = buffer, size_ = bufferSize; }
  FOOTHILL_INLINE const T* GetPhyAddr() const { return data_; }
  FOOTHILL_INLINE T* GetPhyAddr(uint64_t offset) const { return data_ + offset; }
  FOOTHILL_INLINE uint64_t GetSize() const { return size_; }
  FOOTHILL_INLINE T GetValue(uint64_t offset) const { return foothill::get_value<T>((*this)[offset].operand()); }
  FOOTHILL_INLINE void SetValue(uint64_t offset, T value) const {
    foothill::set_value((*this)[offset].operand(), value);
  }
  FOOTHILL_INLINE T& operator()(uint64_t offset) const { return data_[offset]; }

  FOOTHILL_INLINE GlobalTensor operator[](uint64_t offset) const {
    GlobalTensor rest;
    rest.SetGlobalBuffer(data_ + offset, size_ > offset ? size_ - offset : 0);
    return rest;
  }

  FOOTHILL_INLINE foothill::abi::Operand operand() const {
    return {reinterpret_cast<uint64_t>(data_), 0, foothill::abi::Memory::GM};
  }

 private:
  T* data_ = nullptr;
  uint64_t size_ = 0;
};

template <class T>
class LocalTensor {
 public:
  using PrimType = T;

  LocalTensor() = default;
  FOOTHILL_INLINE LocalTensor(TPosition pos, uint32_t addr, uint32_t tileSize)
      : LocalTensor(pos, {0, addr, static_cast<uint32_t>(tileSize * sizeof(T))}) {}
  FOOTHILL_INLINE LocalTensor(TPosition position, foothill::abi::Buffer buffer)
      : position_(position), buffer_(buffer) {}

  FOOTHILL_INLINE uint32_t GetSize() const { return buffer_.bytes / sizeof(T); }
  FOOTHILL_INLINE void SetSize(uint32_t size) { buffer_.bytes = size * sizeof(T); }
  FOOTHILL_INLINE int32_t GetPosition() const { return static_cast<int32_t>(position_); }
  FOOTHILL_INLINE uint64_t GetPhyAddr(uint32_t offset = 0) const {
    return foothill::engine.local_base(operand().memory) + (*this)[offset].buffer_.offset;
  }
  FOOTHILL_INLINE T GetValue(uint32_t index) const { return foothill::get_value<T>((*this)[index].operand()); }
  template <class S>
  FOOTHILL_INLINE void SetValue(uint32_t index, S value) const {
    foothill::set_value((*this)[index].operand(), static_cast<T>(value));
  }
  FOOTHILL_INLINE T& operator()(uint32_t offset) const { return *reinterpret_cast<T*>(GetPhyAddr(offset)); }

  FOOTHILL_INLINE LocalTensor operator[](uint32_t offset) const {
    uint32_t skipped = offset * sizeof(T);
    return {position_, {buffer_.id, buffer_.offset + skipped, buffer_.bytes > skipped ? buffer_.bytes - skipped : 0}};
  }
  template <class U>
  FOOTHILL_INLINE LocalTensor<U> ReinterpretCast() const {
    return {position_, buffer_};
  }

  FOOTHILL_INLINE foothill::abi::Operand operand() const {
    return {buffer_.offset, buffer_.id, foothill::memory_of(position_)};
  }

 private:
  TPosition position_ = TPosition::MAX;
  foothill::abi::Buffer buffer_ = {};
};

template <Hardware hard = Hardware::UB>
class LocalMemAllocator {
 public:
  FOOTHILL_INLINE uint32_t GetCurAddr() const { return head_; }

  template <TPosition pos, class T>
  FOOTHILL_INLINE LocalTensor<T> Alloc(uint32_t tileSize) {
    static_assert(foothill::memory_of(pos) == hard, "the position is not in this allocator's memory");
    foothill::engine.reserve_static(hard, head_, uint64_t{tileSize} * sizeof(T));
    LocalTensor<T> tensor(pos, head_, tileSize);
    head_ += tileSize * sizeof(T);
    return tensor;
  }
  template <TPosition pos, class T, uint32_t tileSize>
  FOOTHILL_INLINE LocalTensor<T> Alloc() {
    return Alloc<pos, T>(tileSize);
  }
  template <class T>
  FOOTHILL_INLINE LocalTensor<T> Alloc(uint32_t tileSize) {
    return Alloc<foothill::default_position(hard), T>(tileSize);
  }
  template <class T, uint32_t tileSize>
  FOOTHILL_INLINE LocalTensor<T> Alloc() {
    return Alloc<T>(tileSize);
  }

 private:
  uint32_t head_ = 0;
};

}  // namespace AscendC
