// A vector core's copies into L1, which go through Matmul's server. Later chips than dav-2201 have a route from UB.
#pragma once

#include "library/queues.h"
#include "matmul/server.h"

namespace foothill::engine::matmul {

// Has the cube core store what the vector core has just put into its own image of L1, at `spans[0]`.
void hand_over(Core& core, Origin origin, const abi::Operand& destination);

// Makes the handler `copy` serve these too. It must leave the bytes that it wrote in `spans[0]`.
template <class Copy, void (*copy)(Core&, Origin, const Copy&)>
void with_tscm(Core& core, Origin origin, const Copy& given) {
  const abi::Operand& destination = given.ends.destination;
  bool from_ub = given.ends.source.memory != Memory::GM, has_route = from_ub && core.arch() != 2201;
  if (destination.memory != Memory::L1 || has_route || !has_server(core)) return copy(core, origin, given);
  if (from_ub) {
    follow(core, Pipe::MTE3, Pipe::V), core.spans[0].clear();
    copy(core, origin, given);
    return hand_over(core, origin, destination);
  }
  Copy forwarded = given;
  forwarded.ends.destination.buffer = 0;  // the cube core knows nothing of this core's queues
  Range hull{};
  on_cube(core, origin, [&](Core& cube, Origin here) {
    follow(cube, Pipe::MTE2, Pipe::MTE1), cube.spans[0].clear();
    copy(cube, here, forwarded);
    follow(cube, Pipe::MTE1, Pipe::MTE2), hull = cube.spans[0].hull();
  });
  if (hull.end != 0) check_buffer(core, origin.with(0), destination, hull.shifted(destination.address), true);
}

}  // namespace foothill::engine::matmul
