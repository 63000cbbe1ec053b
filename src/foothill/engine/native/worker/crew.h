// Runs cores on native threads.
#pragma once

#include <vector>

#include "core/core.h"

namespace foothill::engine {

// Returns when all cores are done. A core that crashes is stopped, and the others go on. A time limit stops all.
void run_cores(const std::vector<Core*>& cores, size_t thread_count, uint64_t limit_microseconds);

}  // namespace foothill::engine
