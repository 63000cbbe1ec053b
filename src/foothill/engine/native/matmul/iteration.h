// What the calls that compute have in common.
#pragma once

#include "matmul/object.h"

namespace foothill::engine::matmul {

// A job's tiles, in the order of Iterate.
uint64_t tile_count(const Matmul& matmul);
Tile tile_at(const Matmul& matmul, uint64_t number);

Target target_of(Core& core, Origin origin, const Matmul& matmul, const abi::MatmulOutput& output);

// Lets a vector core hear that its work is `done`, and then brings it a result that is for UB.
void conclude(Core& core, Origin origin, Matmul& matmul, const Knowledge& done, abi::MatmulAnswer answer,
              const abi::MatmulOutput& output, const Target& target);

// To a card, the answers from this many on are one, which comes when all are done.
constexpr size_t kSeparateAnswers = 13;

}  // namespace foothill::engine::matmul
