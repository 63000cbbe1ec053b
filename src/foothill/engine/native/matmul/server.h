// In a mixed kernel, the cube core works for its vector cores.
//
// A message vouches for all that its sender's MTE3 did before, and an answer for the cube core's FIX. Here a client
// always pauses until its work is done, so that results do not depend on timing. But it learns of that only by
// waiting for the answer, and the order is all that races are judged by.
#pragma once

#include <functional>

#include "core/step.h"
#include "foothill/abi/matmul.h"

namespace foothill::engine::matmul {

// As a flag that is set and waited for at once.
inline void follow(Core& core, Pipe later, Pipe earlier) {
  core.ordering.acquire(later, core.ordering.release(earlier));
}

using Work = std::function<void(Core& cube, Origin origin)>;

// Has the block's cube core do `work`, or does it there and then if `core` is that one. Gives the answer.
// The vector cores must take turns at work that is `paired`.
Knowledge on_cube(Core& core, Origin origin, const Work& work, bool paired = false);

bool has_server(Core& core);
const abi::MatmulCallbacks& served_callbacks(Core& cube, uint32_t place);

// A place in the client's image, in the terms in which the server states its own. See engine/problem.py.
Origin as_served(const Core& server, const Core& client, Origin origin);

}  // namespace foothill::engine::matmul
