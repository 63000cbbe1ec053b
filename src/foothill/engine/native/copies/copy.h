// What all forms of copy share.
#pragma once

#include <optional>

#include "copy_rules.h"
#include "core/step.h"
#include "foothill/abi/dav_3510.h"

namespace foothill::engine {

// Checks the route, the types and the local addresses. Gives nothing if the other kind of core does this copy.
std::optional<CopyRoute> admit(Core& core, Origin origin, CopyForm form, const abi::CopyEnds& ends);

// Stops at a copy from one of a block's cores into another. Its parameters are checked before that.
void require_one_core(Core& core, Origin origin, const abi::CopyEnds& ends);

// The hardware stores a copy's pieces in no set order, so which of two at one place stays is left to chance.
void require_disjoint(Core& core, Origin origin, const Spans& spans);

// Stores a value over and over, for at most 64 bytes. The hardware repeats 32 bits at most.
void repeat(Step& step, char* to, uint64_t bytes, const void* value, uint64_t element_bytes, bool written);

}  // namespace foothill::engine
