// Abs, Exp, Ln, Not, Reciprocal, Relu, Rsqrt and Sqrt, from the table of instructions.
#pragma once

#include "foothill/vector_instructions.h"
