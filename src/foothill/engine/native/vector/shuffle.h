// What the instructions that work across lanes have in common.
#pragma once

#include <vector>

#include "core/chip.h"
#include "core/numbers.h"
#include "core/step.h"
#include "foothill/abi/shuffles.h"
#include "vector/conversions.h"
#include "vector/mask.h"

namespace foothill::engine::shuffles {

using abi::Type;

// An operand whose bytes have been declared.
struct Tensor {
  char* data;
  int argument;
  Range hull;          // of its bytes, as offsets into UB
  const Spans* spans;  // from `data`, or null if it fills its hull
};

// A step of V, with all its operands in UB.
class Shuffle : public Step {
 public:
  Shuffle(Core& core, Origin origin) : Step(core, origin, Pipe::V), core(core), origin(origin) {}

  // Unlike those of a plain step, these may ask for less alignment than a block's.
  Tensor read(int argument, const abi::Operand& operand, const Spans& spans, uint64_t alignment = kBlockBytes);
  Tensor read(int argument, const abi::Operand& operand, uint64_t bytes, uint64_t alignment = kBlockBytes);
  Tensor write(int argument, const abi::Operand& operand, const Spans& spans, uint64_t alignment = kBlockBytes);
  Tensor write(int argument, const abi::Operand& operand, uint64_t bytes, uint64_t alignment = kBlockBytes);

  // For a temporary buffer. The vendor does not say what it holds afterwards, so it counts as never written.
  Tensor spoil(int argument, const abi::Operand& operand, uint64_t bytes, uint64_t alignment = kBlockBytes);

  void require_aligned(int argument, const abi::Operand& operand, uint64_t alignment);
  void require_apart(const Tensor& written, const Tensor& other);

  char* ub() const { return reinterpret_cast<char*>(core.local_base(Memory::UB)); }

  Core& core;
  const Origin origin;

 private:
  Tensor declare(int argument, abi::Operand operand, const Spans* spans, uint64_t bytes, uint64_t alignment,
                 bool writes);
};

// For an instruction that may work in place: reports it if it reads what it has overwritten itself.
class Feedback {
 public:
  Feedback(Shuffle& step, const Tensor& destination, const Tensor& source);

  void reads(const char* at, uint64_t bytes) {
    if (possible_) check(range_of(at, bytes));
  }
  void writes(const char* at, uint64_t bytes) {
    if (possible_) written_.assign(range_of(at, bytes), true);
  }

 private:
  Range range_of(const char* at, uint64_t bytes) const { return Range{0, bytes}.shifted(at - step_.ub()); }
  void check(Range range);

  Shuffle& step_;
  int destination_, source_;
  bool possible_;
  RangeMap<bool> written_;
};

// Scattered pieces of UB, all of one size. In the order of their addresses they merge into few spans to declare.
class Footprint {
 public:
  Footprint(Core& core, uint32_t piece_bytes);

  // The address must be in UB.
  void add(uint64_t address) {
    uint64_t piece = address >> shift_;
    bits_[piece / 64] |= uint64_t{1} << piece % 64;
    lowest_ = std::min(lowest_, piece), highest_ = std::max(highest_, piece);
  }

  // Declares the pieces as bytes of the operand's buffer, and forgets them.
  Tensor declare(Shuffle& step, int argument, abi::Operand operand, bool writes);

 private:
  uint64_t *bits_, lowest_ = UINT64_MAX, highest_ = 0;
  int shift_;
};

// Where an offset leads.
struct Pick {
  uint32_t address;  // in UB
  bool written;      // the offset itself
};

struct Lookup {
  Tensor source;
  const std::vector<Pick>& picks;  // in the order of the offsets
};

// Follows the offsets that were declared to pieces of `piece_bytes` each, and declares just those as read, or as
// written.
Lookup look_up(Shuffle& step, int argument, const abi::Operand& source, uint32_t base, const Tensor& offsets,
               uint32_t piece_bytes, bool writes = false);

struct Result {
  uint64_t bits = 0;
  Origin unwritten{};  // the operand, if a value that it came from was never written
};

Result& result_register(Core& core, abi::ReadResult::Register which);

// Makes `later` wait for all that `earlier` has been given, as a flag would.
void hand_over(Core& core, Pipe earlier, Pipe later);

// Reports a count of 0.
bool idle(Core& core, Origin origin, const char* field, uint64_t count);

// The bytes of half or float. It fails for any other type.
uint32_t require_real(Core& core, Origin origin, Type type);

// The bytes of a type that the instruction takes.
inline uint32_t element_bytes(Core& core, Origin origin, Taker taker, Type type, bool counted = false) {
  require_taken(core, origin, taker, type, counted);
  return bits_in(type) / 8;
}

template <class T>
T load(const char* at) {
  T value;
  std::memcpy(&value, at, sizeof value);
  return value;
}

// The result of an operation on T, in float again.
template <class T>
float rounded(float value, bool saturates) {
  if (sizeof(T) == sizeof(half) && saturates) value = value != value ? 0 : std::min(std::max(value, -65504.f), 65504.f);
  return Lane<T>::widen(Lane<T>::narrow(value));
}

// Orders numbers as integers, all of them above INT32_MIN. Both zeros are equal. That NaN comes first is a guess.
inline int32_t rank_of(float value) {
  int32_t magnitude = bit_cast<int32_t>(value) & INT32_MAX;
  return value != value ? INT32_MAX : value < 0 ? -magnitude : magnitude;
}

}  // namespace foothill::engine::shuffles
