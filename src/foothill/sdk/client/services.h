// What the card can ask of a client. runtime/client.py names these in the same order.
#pragma once

#include <cstdint>

#include "wire.h"

namespace foothill {

void list_services(uint64_t (&addresses)[wire::kServiceCount]);

}  // namespace foothill
