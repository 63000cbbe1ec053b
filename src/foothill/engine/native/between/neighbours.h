// Copies into the memory of another core of the same block: UB to L1, and L1 or L0C to UB.
//
// Cores run on different threads, so none touches another's memory. The sender writes to its own, idle copy of that
// memory and posts the bytes, and the receiver takes them in before its next access. Both log what they do at
// addresses that stand for the memory, and so their races are found like those in GM.
#pragma once

#include "core/core.h"

namespace foothill::engine::neighbours {

// The address that stands for a byte. No address of GM has its top bit.
constexpr uint64_t address_of(uint64_t block, Memory memory, uint64_t sub_block, uint64_t offset) {
  return uint64_t{1} << 63 | (block * 4 + (memory == Memory::UB ? sub_block : 2)) * kLocalSpacing | offset;
}
constexpr bool is_local(uint64_t address) { return address >> 63; }
constexpr Memory memory_at(uint64_t address) { return address / kLocalSpacing % 4 == 2 ? Memory::L1 : Memory::UB; }

// Fails unless the block has the core that holds `memory`. `sub_block` says which UB.
void require(Core& core, Origin origin, Memory memory, uint32_t sub_block);

// Hands over what the current instruction has just written.
void send(Core& core, Origin origin, Pipe pipe, const abi::Operand& operand, const Spans& spans, uint32_t sub_block);

// Takes in what was sent to this core.
void receive(Core& core);

// Whether another core may send to this one's `memory`.
bool reach(Core& core, Memory memory);

// For each access of a core to such a memory, before it happens.
void note_access(Core& core, Origin origin, Pipe pipe, Memory memory, Range range, Effect effect);

}  // namespace foothill::engine::neighbours
