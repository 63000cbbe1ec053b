// What the core's architecture offers, by the tables in engine/traits.py.
#pragma once

#include "core/core.h"
#include "traits.h"

namespace foothill::engine {

inline const Traits& traits_of(const Core& core) { return core.arch() == 3510 ? k3510Traits : k2201Traits; }

// Fails unless the instruction takes the type. `counted` says that this is its form with a count.
inline void require_taken(Core& core, Origin origin, Taker taker, abi::Type type, bool counted = false) {
  const Takes& takes = traits_of(core).takes[static_cast<int>(taker)];
  uint32_t allowed = takes.always | (counted ? takes.counted : 0), bit = 1u << static_cast<int>(type) % 32;
  if (allowed & bit) return;
  if (takes.unbuilt & bit) core.fail("type_not_built", origin, {{"type", type}});
  if (takes.counted & bit) core.fail("counted_type", origin, {{"type", type}});
  core.fail("type_not_taken", origin, {{"type", type}, {"allowed", allowed}});
}

// Fails at a call that the vendor's headers declare for every chip, but that this one cannot do.
inline void require_trait(Core& core, Origin origin, bool Traits::* trait, const char* name) {
  if (!(traits_of(core).*trait)) core.fail("chip_lacks", origin, {{"trait", name}, {"arch", core.arch()}});
}

}  // namespace foothill::engine
