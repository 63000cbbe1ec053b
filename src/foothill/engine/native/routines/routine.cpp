// The high-level functions. Python computes one in place and tells what it touched, which is then checked here.
#include "foothill/abi/routine.h"
#include "core/step.h"
#include "vector/mask.h"

namespace foothill::engine {
namespace {

// engine/routines/bridge.py has the other end of these.
struct Request {
  const char *name, *layout;
  const abi::Value* values;
  uint64_t layout_bytes, count, ub, ub_bytes, written_bits;
};

struct Access {
  enum Effect : uint32_t { kRead, kWrite, kUndefine, kForget };  // the last takes back a part of a write

  uint32_t value;
  int32_t argument;
  Effect effect;
  uint32_t run_bytes, run_count;  // the offsets of the runs follow

  const uint32_t* offsets() const { return reinterpret_cast<const uint32_t*>(this + 1); }
  const Access* next() const { return reinterpret_cast<const Access*>(offsets() + run_count); }
};

struct Reply {
  uint32_t access_count, words_at;  // the accesses follow; the words are a finding's, in JSON, or empty
  int32_t argument;
  uint32_t stops;
};

const Reply* (*interpret)(const Request*) = nullptr;

void declare(Core& core, Step& step, const Access& access, const abi::Operand& operand) {
  Spans& spans = core.spans[0];
  spans.clear();
  for (uint32_t run = 0; run < access.run_count; ++run) spans.add(access.offsets()[run], access.run_bytes);
  if (access.effect == Access::kRead) return void(step.read(access.argument, operand, spans));
  auto* start = reinterpret_cast<char*>(core.local_base(Memory::UB) + operand.address);
  if (access.effect != Access::kForget) step.write(access.argument, operand, spans);
  for (Range span : spans.ranges()) {
    step.mark(start + span.start, span.end - span.start, access.effect == Access::kWrite);
  }
}

void call(Core& core, Origin origin, const abi::Routine& routine) {
  for (const abi::Value* value = routine.values; value < routine.values + routine.count; ++value) {
    auto address = reinterpret_cast<uint64_t>(value->data);
    if (!core.on_stack(address) && value->size != 0) core.access_raw(origin.pc, address, value->size, 1, false);
  }
  uint64_t ub = core.local_base(Memory::UB);
  Request request{origin.name,
                  routine.layout,
                  routine.values,
                  std::strlen(routine.layout),
                  routine.count,
                  ub,
                  core.capacity(Memory::UB),
                  core.written_bits(ub).address_of(ub)};
  const Reply* reply = nullptr;
  core.off_stack([&] { reply = interpret(&request); });
  if (reply == nullptr) core.stop(origin.pc);

  const char* words = reinterpret_cast<const char*>(reply) + reply->words_at;
  if (reply->stops) core.fail("routine_refused", origin.with(reply->argument), {{"words", words}});
  if (*words != '\0') core.report("routine_refused", origin.with(reply->argument), {{"words", words}});
  if (reply->access_count == 0) return;

  Step step(core, origin, Pipe::V);
  if (Recorder::Entry* entry = step.entry()) entry->is_high_level = true;
  const auto* access = reinterpret_cast<const Access*>(reply + 1);
  for (uint32_t index = 0; index < reply->access_count; ++index, access = access->next()) {
    const abi::Operand& operand = static_cast<const abi::TensorValue*>(routine.values[access->value].data)->operand;
    if (operand.memory != Memory::UB && operand.memory < Memory::MAX) {
      core.fail("vector_route", origin.with(access->argument), {{"memory", operand.memory}});
    }
    declare(core, step, *access, operand);
  }
  core.unit<MaskRegister>() = {};
}

const Handler<abi::Routine> handler{call};

}  // namespace

extern "C" __attribute__((visibility("default"))) void foothill_interpret_with(decltype(interpret) function) {
  interpret = function;
}

}  // namespace foothill::engine
