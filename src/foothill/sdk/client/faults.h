// Shows the card each access of this process to device memory, or to pinned memory that a stream still uses.
#pragma once

#include <cstdint>

namespace foothill::faults {

// Handles faults within these addresses from now on. All others go to the handler that was there before.
void watch(uint64_t start, uint64_t size);

// Like mprotect. It first puts our handler back on top, if the program has installed one of its own since.
int protect(uint64_t start, uint64_t size, int protection);

}  // namespace foothill::faults
