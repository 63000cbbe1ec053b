// What only the C API and the intrinsics need of a core: flags under the caller's name, and whole registers.
#include "foothill/abi/pointers.h"
#include "vector/mask.h"

namespace foothill::engine {
namespace {

using abi::ControlBit;
using abi::SetControl;

constexpr uint64_t bit(int place) { return uint64_t{1} << place; }

constexpr uint64_t kKnownControlBits = bit(ControlBit::kKeepsInfinities) | bit(ControlBit::kSaturatesIntegers) |
                                       bit(ControlBit::kWrapsCasts) | bit(SetControl::kHf32) |
                                       bit(SetControl::kHf32Rounding) | bit(SetControl::kMmadDirection) |
                                       bit(SetControl::kCounting);

void order_pipes(Core& core, Origin origin, const abi::OrderPipes& order) {
  using Action = abi::OrderPipes::Action;
  core.ordering.expect_asc_calls();
  if (order.action == Action::kSet) core.flags.set(origin, order.source, order.destination, order.id);
  if (order.action == Action::kWait) core.flags.wait(origin, order.source, order.destination, order.id);
  if (order.action == Action::kBarrier) core.flags.barrier(origin, order.source);
}

void read_registers(Core& core, Origin, abi::ReadRegisters& registers) {
  const MaskRegister& mask = core.unit<MaskRegister>();
  const Assignment& seat = core.assignment();
  registers.control = core.unit<ControlRegister>().bits | (mask.counting ? bit(SetControl::kCounting) : 0);
  registers.mask[0] = mask.bits, registers.mask[1] = mask.bits >> 64;
  registers.core = seat.first_block * core.read_register(abi::Register::kTaskRatio) + seat.sub_block;
}

void set_control(Core& core, Origin origin, const SetControl& control) {
  uint64_t& bits = core.unit<ControlRegister>().bits;
  if (uint64_t unknown = (bits ^ control.bits) & ~kKnownControlBits) {
    core.fail("control_bit_not_built", origin, {{"bit", __builtin_ctzll(unknown)}});
  }
  bits = control.bits & ~bit(SetControl::kCounting);
  core.unit<MaskRegister>().counting = control.bits & bit(SetControl::kCounting);
}

void refuse(Core& core, Origin origin, const abi::Refuse& refusal) {
  core.fail("not_built", origin, {{"what", refusal.what}});
}

const Handler<abi::OrderPipes> order_handler{order_pipes, Chips::kAll};
const Handler<abi::ReadRegisters> registers_handler{read_registers, Chips::kAll};
const Handler<SetControl> control_handler{set_control};
const Handler<abi::Refuse> refuse_handler{refuse, Chips::kAll};

}  // namespace
}  // namespace foothill::engine
