// Votes. The shuffles and reductions of each type are generated.
#pragma once

#include "foothill/simt/arithmetic.h"
#include "simt_api/device_sync_functions.h"

namespace foothill::simt {

// The driver puts one into each loop that calls a warp function, so that no lane runs a lap ahead of its warp.
struct Lap {
  FOOTHILL_INLINE ~Lap() { with_warp("", Operation::kEndLap, last_line); }

  uint32_t last_line;
};

struct Ballot {
  uint32_t agreeing, active;
};

FOOTHILL_INLINE Ballot vote(const char* name, int32_t predicate, uint32_t line) {
  uint64_t lanes = with_warp(name, Operation::kBallot, line, predicate != 0);
  return {static_cast<uint32_t>(lanes), static_cast<uint32_t>(lanes >> warpSize)};
}

template <class T>
FOOTHILL_INLINE T shuffle(const char* name, Operation operation, T value, uint32_t lane, int32_t width, uint32_t line) {
  return from_bits<T>(with_warp(name, operation, line, bits_of(value), lane, width));
}

template <class Function, class T>
FOOTHILL_INLINE T reduce(const char* name, T value, uint32_t line) {
  auto combine = [](uint64_t left, uint64_t right) {
    return bits_of<T>(Function{}(from_bits<T>(left), from_bits<T>(right)));
  };
  return from_bits<T>(with_warp(name, Operation::kReduce, line, bits_of(value), 0, warpSize, combine));
}

}  // namespace foothill::simt

FOOTHILL_INLINE uint32_t asc_ballot(int32_t predicate, FOOTHILL_LINE) {
  return foothill::simt::vote("asc_ballot", predicate, line).agreeing;
}
FOOTHILL_INLINE uint32_t asc_activemask(FOOTHILL_LINE) {
  return foothill::simt::vote("asc_activemask", 0, line).active;
}
FOOTHILL_INLINE int32_t asc_any(int32_t predicate, FOOTHILL_LINE) {
  return foothill::simt::vote("asc_any", predicate, line).agreeing != 0;
}
FOOTHILL_INLINE int32_t asc_all(int32_t predicate, FOOTHILL_LINE) {
  return foothill::simt::vote("asc_all", !predicate, line).agreeing == 0;
}

#include "foothill/simt/warp_overloads.h"
