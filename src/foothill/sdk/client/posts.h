// Calls that cannot fail, and so need no answer: those that make and end small descriptors. They wait here, in the
// order of the whole process, and go ahead of its next ordinary call.
#pragma once

#include <cstddef>
#include <cstdint>
#include <initializer_list>

#include "stub.h"
#include "wire.h"

namespace foothill::posts {

// These give 0 or false if the call is to be an ordinary one after all.
uint64_t add_creation(const wire::Request& request, size_t size, uint32_t destroyer,
                      std::initializer_list<Array> arrays);
bool add_destruction(const wire::Request& request, size_t size);

bool needs_handles();
void take_handles(uint64_t first);

// Sends what waits, so that the card applies it before this channel's next request. `seen` belongs to the channel.
void flush(int fd, uint64_t& seen);

}  // namespace foothill::posts
