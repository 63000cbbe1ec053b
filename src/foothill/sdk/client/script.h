// The Python line behind a call, since the native frames of a bridge or a framework say nothing to the user.
#pragma once

#include <cstddef>

namespace foothill::script {

// Writes "PATH:LINE" of the user's Python code that this thread runs, and returns its length, or 0 if there is none.
// A thread that does a Python line's work for it gets that line: one that runs PyTorch's backward pass, and one that
// has `faulted`, as a worker of a parallel loop may. With `nearest`, a package's line will do.
size_t describe_caller(bool faulted, bool nearest, char* text, size_t capacity);

}  // namespace foothill::script
