// What the rest of the engine asks of the arrays that a kernel declares in a core's memories.
#pragma once

#include "core/core.h"

namespace foothill::engine {

// In an operand: it came from a pointer that belongs to no array, and so may use any buffer.
constexpr uint32_t kAnyBuffer = ~uint32_t{0};

// The memory, offset and array that a kernel's address stands for. One that is in no local memory is in GM.
abi::Operand operand_at(Core& core, uint64_t address);

// The same for a number that a kernel takes as an address in `memory`: also an offset, or the low half of a pointer.
abi::Operand operand_in(Core& core, Memory memory, uint64_t number);

bool is_array(Core& core, const abi::Operand& operand);

// Where a TPipe or a LocalMemAllocator starts.
uint64_t first_free_byte(Core& core, Memory memory);

// Reports it if one of those hands out bytes of an array.
void check_beside_arrays(Core& core, Origin origin, Memory memory, Range range);

}  // namespace foothill::engine
