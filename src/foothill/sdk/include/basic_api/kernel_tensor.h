// Tensors: typed windows on global memory and on a core's own memories.
#pragma once

#include "basic_api/kernel_common.h"
#include "basic_api/kernel_layout.h"
#include "foothill/abi/library.h"

namespace foothill {

template <class T>
FOOTHILL_INLINE constexpr uint64_t bytes_for(uint64_t elements) {
  return std::is_same_v<T, int4b_t> ? elements / 2 : elements * sizeof(T);
}

template <class T>
FOOTHILL_INLINE constexpr uint64_t elements_in(uint64_t bytes) {
  return std::is_same_v<T, int4b_t> ? bytes * 2 : bytes / sizeof(T);
}

// A cube core has no UB. There, it reads zeros and stores nothing.
FOOTHILL_INLINE bool scalars_skip(abi::Memory memory) {
  return g_coreType == AscendC::AIC && memory == abi::Memory::UB;
}

// `operand` is the element's own. Its index only tells which half of a byte an int4b_t is in.
template <class T>
FOOTHILL_INLINE T get_value(const abi::Operand& operand, uint64_t index) {
  if constexpr (std::is_same_v<T, int4b_t>) {
    return get_value<uint8_t>(operand, 0) >> index % 2 * 4;
  } else {
    T value{};
    if (!scalars_skip(operand.memory)) engine.scalar("GetValue", &operand, &value, sizeof(T), false);
    return value;
  }
}

template <class T>
FOOTHILL_INLINE void set_value(const abi::Operand& operand, uint64_t index, T value) {
  if (scalars_skip(operand.memory)) return;
  if constexpr (std::is_same_v<T, int4b_t>) {
    issue("SetValue", abi::SetHalfByte{operand, index % 2 == 1, static_cast<uint8_t>(value & 0xf)});
  } else {
    engine.scalar("SetValue", &operand, &value, sizeof(T), true);
  }
}

// What `a + b` gives for two tensors: the instruction, which waits for its destination.
template <class Instruction>
struct Deferred {
  Instruction run;
};

}  // namespace foothill

namespace AscendC {

using TTagType = int32_t;

enum class CacheMode { CACHE_MODE_DISABLE, CACHE_MODE_NORMAL, CACHE_MODE_LAST, CACHE_MODE_PERSISTENT = 4 };
enum class CacheRwMode { READ = 1, WRITE, RW };

template <class T>
class GlobalTensor : public foothill::Shaped<T> {
 public:
  using PrimType = PrimT<T>;

  FOOTHILL_INLINE GlobalTensor() {}

  FOOTHILL_INLINE void SetGlobalBuffer(PrimType* buffer) { data_ = buffer; }
  FOOTHILL_INLINE void SetGlobalBuffer(PrimType* buffer, uint64_t bufferSize) { data_ = buffer, size_ = bufferSize; }
  FOOTHILL_INLINE const PrimType* GetPhyAddr() const { return data_; }
  FOOTHILL_INLINE PrimType* GetPhyAddr(uint64_t offset) const {
    return data_ + (std::is_same_v<PrimType, int4b_t> ? offset / 2 : offset);
  }
  FOOTHILL_INLINE uint64_t GetSize() const { return size_; }

  FOOTHILL_INLINE PrimType GetValue(uint64_t offset) const {
    return foothill::get_value<PrimType>(operand(offset), offset);
  }
  FOOTHILL_INLINE void SetValue(uint64_t offset, PrimType value) const {
    foothill::set_value(operand(offset), offset, value);
  }
  FOOTHILL_INLINE PrimType& operator()(uint64_t offset) const { return data_[offset]; }

  // As on a card, the size stays that of the whole.
  FOOTHILL_INLINE GlobalTensor operator[](uint64_t offset) const {
    GlobalTensor rest = *this;
    rest.data_ = GetPhyAddr(offset);
    return rest;
  }

  // L2 is coherent, so the hint changes a card's speed and no result.
  template <CacheRwMode rwMode = CacheRwMode::RW>
  FOOTHILL_INLINE void SetL2CacheHint(CacheMode mode) {
    constexpr auto accesses = static_cast<uint32_t>(rwMode);
    past_l2_ = mode == CacheMode::CACHE_MODE_DISABLE ? past_l2_ | accesses : past_l2_ & ~accesses;
  }

  FOOTHILL_INLINE foothill::abi::Operand operand(uint64_t offset = 0) const {
    return {reinterpret_cast<uint64_t>(GetPhyAddr(offset)), past_l2_, foothill::abi::Memory::GM};
  }

 private:
  PrimType* data_ = nullptr;
  uint64_t size_ = 0;
  uint32_t past_l2_ = 0;
};

template <class T>
class LocalTensor : public foothill::Shaped<T> {
 public:
  using PrimType = PrimT<T>;

  FOOTHILL_INLINE LocalTensor() {}
  FOOTHILL_INLINE LocalTensor(TPosition pos, uint32_t addr, uint32_t tileSize) : position_(pos), is_static_(true) {
    declare(addr, foothill::bytes_for<PrimType>(tileSize));
  }
  template <class Trait = T, class = std::enable_if_t<is_tensorTrait_v<Trait>>>
  FOOTHILL_INLINE LocalTensor(uint32_t addr, const typename Trait::LiteLayoutType& layout = {})
      : LocalTensor(Trait::tPos, addr, layout.GetSize()) {
    this->SetTensorTrait(layout);
  }
  FOOTHILL_INLINE LocalTensor(TPosition position, foothill::abi::Buffer buffer, bool is_static = false)
      : position_(position), is_static_(is_static), buffer_(buffer) {}

  FOOTHILL_INLINE int32_t GetPosition() const { return static_cast<int32_t>(position_); }
  FOOTHILL_INLINE uint64_t GetPhyAddr(uint32_t offset = 0) const {
    return foothill::engine.local_base(operand().memory) + operand(offset).address;
  }
  FOOTHILL_INLINE uint32_t GetSize() const { return foothill::elements_in<PrimType>(buffer_.bytes); }
  FOOTHILL_INLINE uint32_t GetLength() const { return buffer_.bytes; }
  FOOTHILL_INLINE void SetSize(uint32_t size) { SetBufferLen(foothill::bytes_for<PrimType>(size)); }
  FOOTHILL_INLINE void SetBufferLen(uint32_t dataLen) {
    if (is_static_ && dataLen > buffer_.bytes) declare(buffer_.offset, dataLen);
    buffer_.bytes = dataLen;
  }

  // A tag belongs to the buffer, and so passes through a queue.
  FOOTHILL_INLINE void SetUserTag(TTagType tag) {
    foothill::issue("SetUserTag", foothill::abi::UserTag{buffer_.id, true, tag});
  }
  FOOTHILL_INLINE TTagType GetUserTag() const {
    return foothill::issue("GetUserTag", foothill::abi::UserTag{buffer_.id, false, 0}).tag;
  }

  FOOTHILL_INLINE PrimType GetValue(uint32_t index) const {
    return foothill::get_value<PrimType>(operand(index), index);
  }
  template <class S>
  FOOTHILL_INLINE void SetValue(uint32_t index, S value) const {
    foothill::set_value(operand(index), index, static_cast<PrimType>(value));
  }
  FOOTHILL_INLINE PrimType& operator()(uint32_t offset) const {
    return *reinterpret_cast<PrimType*>(GetPhyAddr(offset));
  }

  FOOTHILL_INLINE LocalTensor operator[](uint32_t offset) const {
    LocalTensor rest = *this;
    uint32_t skipped = foothill::bytes_for<PrimType>(offset);
    rest.buffer_.offset += skipped, rest.buffer_.bytes -= skipped;
    return rest;
  }
  template <class U>
  FOOTHILL_INLINE LocalTensor<U> ReinterpretCast() const {
    LocalTensor<U> cast(position_, buffer_, is_static_);
    if constexpr (is_tensorTrait_v<T> && is_tensorTrait_v<U>) cast.SetTensorTrait(this->GetLayout());
    return cast;
  }
  template <class S>
  FOOTHILL_INLINE void SetAddrWithOffset(LocalTensor<S>& src, uint32_t offset) {
    *this = src[offset].template ReinterpretCast<T>();
    buffer_.bytes = src.GetLength();
  }

  template <class Instruction>
  FOOTHILL_INLINE void operator=(const foothill::Deferred<Instruction>& expression) {
    expression.run(*this);
  }

#ifdef ASCENDC_CPU_DEBUG
  FOOTHILL_INLINE void Print() const { Print(GetSize()); }
  FOOTHILL_INLINE void Print(uint32_t len) const {
    using foothill::abi::Dump;
    foothill::issue(
        "Print", Dump{operand(), foothill::type_of<PrimType>, Dump::Style::kRowsOfBlocks, 0, Std::min(len, GetSize())});
  }
#endif

  FOOTHILL_INLINE foothill::abi::Operand operand(uint32_t offset = 0) const {
    uint32_t address = buffer_.offset + foothill::bytes_for<PrimType>(offset);  // a negative offset wraps around
    return {address, buffer_.id, foothill::memory_of(position_)};
  }

 private:
  FOOTHILL_INLINE void declare(uint32_t offset, uint64_t bytes) {
    using foothill::abi::DeclareTensor;
    DeclareTensor tensor{DeclareTensor::Source::kAddress, foothill::memory_of(position_), offset, bytes};
    buffer_ = foothill::issue("", tensor).result;
  }

  TPosition position_ = TPosition::MAX;
  bool is_static_ = false;
  foothill::abi::Buffer buffer_ = {};
};

template <Hardware hard = Hardware::UB>
class LocalMemAllocator {
  static_assert(hard != Hardware::GM && hard != Hardware::MAX, "a LocalMemAllocator needs one of the core's memories");

 public:
  FOOTHILL_INLINE uint32_t GetCurAddr() const { return head_; }

  template <TPosition pos, class T>
  FOOTHILL_INLINE LocalTensor<T> Alloc(uint32_t tileSize) {
    static_assert(foothill::memory_of(pos) == hard, "the position is not in this allocator's memory");
    using foothill::abi::DeclareTensor;
    DeclareTensor tensor{DeclareTensor::Source::kAllocator, hard, head_, foothill::bytes_for<PrimT<T>>(tileSize)};
    head_ += tensor.bytes;
    return {pos, foothill::issue("Alloc", tensor).result};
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
  template <class Trait>
  FOOTHILL_INLINE LocalTensor<Trait> Alloc(const typename Trait::LiteLayoutType& layout = {}) {
    LocalTensor<Trait> tensor = Alloc<Trait::tPos, Trait>(layout.GetSize());
    tensor.SetTensorTrait(layout);
    return tensor;
  }

 private:
  uint32_t head_ = 0;
};

}  // namespace AscendC
