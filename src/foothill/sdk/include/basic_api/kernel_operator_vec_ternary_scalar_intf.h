// Axpy, from the table of instructions.
#pragma once

#include "foothill/vector_instructions.h"
