// The vendor's file holds the tiling structs of the high-level API, which is not built. Most kernels include it by
// habit. One that uses such a struct fails to compile, with a note that names it.
#pragma once

#include <cstdint>
