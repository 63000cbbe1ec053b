// Runs cores on native threads.
#pragma once

#include <vector>

#include "core.h"

namespace foothill::engine {

// Returns when all cores are done. A core that crashes is stopped, and the others go on.
void run_cores(const std::vector<Core*>& cores, size_t thread_count);

}  // namespace foothill::engine
