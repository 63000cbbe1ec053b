"""One work-item for each element, as is usual in OpenCL."""

import numpy as np
import pyopencl as cl

from benchmarks.peers import LENGTH, Vector, report

SOURCE = """
kernel void add(global const float* x, global const float* y, global float* out) {
  size_t index = get_global_id(0);
  out[index] = x[index] + y[index];
}
"""
GROUP = 256


def add(x: Vector, y: Vector) -> Vector:
    given = cl.mem_flags.READ_ONLY | cl.mem_flags.COPY_HOST_PTR
    operands = [cl.Buffer(context, given, hostbuf=each) for each in (x, y)]
    out, result = cl.Buffer(context, cl.mem_flags.WRITE_ONLY, x.nbytes), np.empty_like(x)
    kernel(queue, (LENGTH,), (GROUP,), *operands, out)
    cl.enqueue_copy(queue, result, out)
    return result


if __name__ == "__main__":
    context = cl.create_some_context(interactive=False)
    queue, kernel = cl.CommandQueue(context), cl.Program(context, SOURCE).build().add
    report(add)
