// Ordering between the pipes of one core.
#pragma once

#include "basic_api/kernel_common.h"

namespace AscendC {

template <HardEvent event>
FOOTHILL_INLINE void SetFlag(int32_t eventID) {
  foothill::engine.set_flag(foothill::pipes_of(event).source, foothill::pipes_of(event).destination, eventID);
}

template <HardEvent event>
FOOTHILL_INLINE void WaitFlag(int32_t eventID) {
  foothill::engine.wait_flag(foothill::pipes_of(event).source, foothill::pipes_of(event).destination, eventID);
}

template <pipe_t pipe>
FOOTHILL_INLINE void PipeBarrier() {
  pipe_barrier(pipe);
}

}  // namespace AscendC
