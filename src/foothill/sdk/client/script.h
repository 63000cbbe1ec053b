// Calls that come from Python through a foreign function interface, whose native frames say nothing to the user.
#pragma once

#include <cstddef>
#include <cstdint>

namespace foothill::script {

// Whether a return address lies in ctypes, cffi or libffi.
bool is_bridge(uint64_t address);

// Writes "PATH:LINE" of the Python code that this thread runs, and returns its length, or 0 if there is none.
// It takes the interpreter's lock, which is safe only below a bridge: that holds no locks of its own.
size_t describe_caller(char* text, size_t capacity);

}  // namespace foothill::script
