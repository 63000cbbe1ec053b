// Tells the cost model what the library would issue on a card, where the engine takes a shorter way.
#pragma once

#include "matmul/object.h"

namespace foothill::engine::matmul {

// Just after a part of A or B was read: a card may still have it in L1, and loads it in rows of another length.
void record_load(Core& core, const Matmul& matmul, bool is_a);

// The loads into L0 and the product for one piece of a tile's depth.
void record_product(Core& core, Origin origin, const Matmul& matmul, const Tile& piece, bool is_first);

}  // namespace foothill::engine::matmul
