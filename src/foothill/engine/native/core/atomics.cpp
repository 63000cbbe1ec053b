#include "core/atomics.h"

#include <mutex>

#include "core/core.h"
#include "core/numbers.h"

namespace foothill::engine {
namespace {

using abi::Type;
using Operation = Atomics::Operation;

template <class T>
void combine_as(Operation operation, char* global, const char* values, uint64_t bytes) {
  for (uint64_t at = 0; at + sizeof(T) <= bytes; at += sizeof(T)) {
    T old, given;
    std::memcpy(&old, global + at, sizeof(T));
    std::memcpy(&given, values + at, sizeof(T));
    auto a = Lane<T>::widen(old), b = Lane<T>::widen(given);
    bool replaces = b != b || (operation == Operation::kMax ? b > a : b < a);  // that NaN wins is a guess
    T result = operation == Operation::kAdd ? Lane<T>::narrow(a + b) : replaces ? given : old;
    std::memcpy(global + at, &result, sizeof(T));
  }
}

void set_atomic(Core& core, Origin origin, const abi::SetAtomic& mode) {
  if (mode.sets_type) {
    core.require_type(origin, mode.type,
                      {Type::kInt8, Type::kInt16, Type::kInt32, Type::kHalf, Type::kBfloat16, Type::kFloat});
    core.atomics.type = mode.type;
  }
  if (mode.sets_operation) core.atomics.operation = mode.operation;
}

const Handler<abi::SetAtomic> set_atomic_handler{set_atomic, Chips::kAll};

}  // namespace

void Atomics::combine(void* global, const void* values, uint64_t bytes) const {
  static std::mutex mutex;
  auto combine = type == Type::kInt8       ? combine_as<int8_t>
                 : type == Type::kInt16    ? combine_as<int16_t>
                 : type == Type::kInt32    ? combine_as<int32_t>
                 : type == Type::kHalf     ? combine_as<half>
                 : type == Type::kBfloat16 ? combine_as<bfloat16_t>
                                           : combine_as<float>;
  std::lock_guard<std::mutex> alone(mutex);
  combine(operation, static_cast<char*>(global), static_cast<const char*>(values), bytes);
}

}  // namespace foothill::engine
