#include "core/atomics.h"

#include <mutex>

#include "core/numbers.h"
#include "core/step.h"
#include "foothill/abi/dav_3510.h"

namespace foothill::engine {
namespace {

using abi::Type;
using Operation = Atomics::Operation;

std::mutex mutex;  // for all atomic updates of GM

constexpr uint32_t kAtomicsPerTurn = 64;  // after which a core may be spinning on a lock

struct AtomicCount {
  uint32_t count = 0;
};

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

template <class T>
void update(abi::ScalarAtomic& call) {
  using Scalar = abi::ScalarAtomic::Operation;
  char* global = reinterpret_cast<char*>(call.address);
  const char* value = reinterpret_cast<const char*>(&call.value);
  std::lock_guard<std::mutex> alone(mutex);
  std::memcpy(&call.old, global, sizeof(T));
  switch (call.operation) {
    case Scalar::kAdd: return combine_as<T>(Operation::kAdd, global, value, sizeof(T));
    case Scalar::kMax: return combine_as<T>(Operation::kMax, global, value, sizeof(T));
    case Scalar::kMin: return combine_as<T>(Operation::kMin, global, value, sizeof(T));
    default:
      if (call.operation == Scalar::kExchange || call.old == call.expected) std::memcpy(global, value, sizeof(T));
  }
}

// Kernels count and lock with these, so each follows the earlier ones on its word, and what those had waited for.
void scalar_atomic(Core& core, Origin origin, abi::ScalarAtomic& call) {
  Type type = call.type;
  if (call.operation >= abi::ScalarAtomic::Operation::kExchange)
    core.require_type(origin, type, {Type::kUint32, Type::kUint64});
  core.require_type(origin, type, {Type::kInt32, Type::kUint32, Type::kFloat, Type::kInt64, Type::kUint64});
  uint64_t bytes = type == Type::kInt64 || type == Type::kUint64 ? 8 : 4;
  abi::Operand word{call.address, 0, Memory::GM};
  Range range = Range{0, bytes}.shifted(call.address);
  core.spans[0].clear(), core.spans[0].add(0, bytes);
  Step step(core, origin, Pipe::S);
  core.access(origin.with(0), Pipe::S, word, core.spans[0], Effect::kAtomic);
  core.check_alignment(origin.with(0), word, bytes);
  const WrittenBits& bits = core.written_bits(call.address);
  if (call.operation != abi::ScalarAtomic::Operation::kExchange && bits.none(range)) {
    core.report("never_written_read", origin.with(0), {{"memory", Memory::GM}});
  }
  bits.assign(range, true);
  (type == Type::kInt32    ? update<int32_t>
   : type == Type::kUint32 ? update<uint32_t>
   : type == Type::kFloat  ? update<float>
   : type == Type::kInt64  ? update<int64_t>
                           : update<uint64_t>)(call);
  core.traffic.acquire(core.meeting().signals.read(range));
  if (++core.unit<AtomicCount>().count % kAtomicsPerTurn == 0) core.let_others_run();
}

const Handler<abi::ScalarAtomic> scalar_atomic_handler{scalar_atomic, Chips::k3510};
const Handler<abi::SetAtomic> set_atomic_handler{set_atomic, Chips::kAll};

}  // namespace

void Atomics::combine(void* global, const void* values, uint64_t bytes) const {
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
