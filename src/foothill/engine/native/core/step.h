// One instruction on one pipe. It declares all that it reads, then all that it writes, and then does its work.
//
// A value that was never written stays so through copies and arithmetic. If all that was read had been written, so
// has all that is declared as written, and there is nothing more to do. Otherwise the step is `tainted`, and the
// instruction gives each piece of its result a state, with `move`, `put` or `mark`.
#pragma once

#include <cstring>

#include "core/core.h"

namespace foothill::engine {

class Step {
 public:
  Step(Core& core, Origin origin, Pipe pipe);
  Step(const Step&) = delete;
  ~Step() {
    if (stores_) core_.traffic.end_stores(digest_);
    if (core_.recorder) core_.recorder->end(entry_);
  }

  // For the cost model, if there is one: what the operands do not tell.
  Recorder::Entry* entry() { return entry_ != Recorder::kNone ? &core_.recorder->entries[entry_] : nullptr; }
  void takes_rounds(uint64_t rounds, uint32_t lane_bits) {
    if (Recorder::Entry* own = entry()) own->rounds = rounds, own->lane_bits = lane_bits;
  }

  // The hardware itself makes this instruction wait for earlier ones of `pipe` that touch the same bytes.
  void interlock(Pipe pipe) { core_.ordering.interlock(pipe); }

  // These check the access and return the operand's address. `argument` is its place in the user's call, or -1.
  const char* read(int argument, const abi::Operand& operand, const Spans& spans);
  char* write(int argument, const abi::Operand& operand, const Spans& spans);
  const char* read(int argument, const abi::Operand& operand, uint64_t bytes);
  char* write(int argument, const abi::Operand& operand, uint64_t bytes);

  bool tainted() const { return tainted_; }
  bool written(const void* at, uint64_t bytes) const {
    return !tainted_ || core_.written_bits(address_of(at)).all(range_of(at, bytes));
  }

  // Gives a state to bytes that the instruction stores by itself. In GM, never-written ones are a finding.
  void mark(void* at, uint64_t bytes, bool written) {
    if (tainted_ || !written) mark_slowly(range_of(at, bytes), written);
  }

  // Stores bytes that the instruction has computed. A store to GM must use this or `move`, for the atomic mode.
  void put(void* to, const void* data, uint64_t bytes, bool written = true) {
    mark(to, bytes, written);
    store(to, data, bytes);
  }

  // Copies bytes of an operand along with their state.
  void move(void* to, const void* from, uint64_t bytes) {
    if (tainted_) carry(range_of(to, bytes), address_of(from));
    store(to, from, bytes);
  }

 private:
  static constexpr uint64_t kStreamedBytes = 2048;

  static uint64_t address_of(const void* at) { return reinterpret_cast<uint64_t>(at); }
  static Range range_of(const void* at, uint64_t bytes) { return {address_of(at), address_of(at) + bytes}; }

  void store(void* to, const void* from, uint64_t bytes) {
    if (atomic_) return core_.atomics.combine(to, from, bytes);
    if (stores_) sample(from, bytes);
    if (bytes >= kStreamedBytes && stores_ != fetching_.has_value()) return stream(to, from, bytes);
    bytes == kBlockBytes ? std::memmove(to, from, kBlockBytes) : std::memmove(to, from, bytes);  // the first is inlined
  }
  void stream(void* to, const void* from, uint64_t bytes) const;
  void sample(const void* values, uint64_t bytes);
  void taint(int argument, Range range);
  void mark_slowly(Range range, bool written);
  void carry(Range to, uint64_t from);

  Core& core_;
  Origin origin_;
  Pipe pipe_;
  bool tainted_ = false, atomic_ = false, stores_ = false;  // the last two are about GM
  uint32_t entry_ = Recorder::kNone;
  uint64_t digest_ = 0;
  std::optional<uint64_t> fetching_;  // if it reads GM: from where, or 0 if from several places
  int tainted_argument_ = -1;
  Origin cause_;  // where the first never-written byte came in
};

}  // namespace foothill::engine
