// Mutex::Lock and Unlock, which order the pipes of one core like a flag that any pipe may wait for.
#pragma once

namespace foothill::engine {

class Core;

// At a block's end: reports those that are still locked.
void finish_mutexes(Core& core);

}  // namespace foothill::engine
