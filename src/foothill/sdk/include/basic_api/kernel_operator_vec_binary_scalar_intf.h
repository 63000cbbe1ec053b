// Adds, Muls, Maxs, Mins, LeakyRelu and the shifts, from the table of instructions.
#pragma once

#include "foothill/vector_instructions.h"
