"""A pipeline in pyACL: one stream uploads a batch, and another adds it to a total by replaying a graph.

Run it with --forget-wait to see a finding.
"""

import struct
import sys

import acl

HOST_TO_HOST, HOST_TO_DEVICE, DEVICE_TO_HOST = 0, 1, 2
BLOCK, REDUCE_SUM, FLOAT, CAPTURE_GLOBAL = 1, 10, 0, 0
BATCH = struct.Struct("4f")
SIZE = BATCH.size


def check(result):
    """pyACL returns the status alone, or after the output."""
    output, status = result if isinstance(result, tuple) else (None, result)
    if status != 0:
        sys.exit(acl.get_recent_err_msg())
    return output


def serve_callbacks(_):
    while running:
        acl.rt.process_report(50)


def show(step):
    print(f"after batch {step}:", *BATCH.unpack(acl.util.ptr_to_bytes(result, SIZE)))


check(acl.init())
check(acl.rt.set_device(0))
uploads, sums = check(acl.rt.create_stream()), check(acl.rt.create_stream())
uploaded = check(acl.rt.create_event())
batch, total = check(acl.rt.malloc(SIZE, 0)), check(acl.rt.malloc(SIZE, 0))
staging, result = check(acl.rt.malloc_host(SIZE)), check(acl.rt.malloc_host(SIZE))
check(acl.rt.memset(total, SIZE, 0, SIZE))

check(acl.mdl.ri_capture_begin(sums, CAPTURE_GLOBAL))
check(acl.rt.reduce_async(total, batch, SIZE, REDUCE_SUM, FLOAT, sums, 0))
check(acl.rt.memcpy_async(result, SIZE, total, SIZE, DEVICE_TO_HOST, sums))
graph = check(acl.mdl.ri_capture_end(sums))

running = True
server = check(acl.util.start_thread(serve_callbacks, []))
check(acl.rt.subscribe_report(server, sums))

for step in 1, 2:
    data = BATCH.pack(step, 10 * step, 100 * step, 1000 * step)
    check(acl.rt.memcpy(staging, SIZE, acl.util.bytes_to_ptr(data), SIZE, HOST_TO_HOST))
    check(acl.rt.memcpy_async(batch, SIZE, staging, SIZE, HOST_TO_DEVICE, uploads))
    check(acl.rt.record_event(uploaded, uploads))
    if "--forget-wait" not in sys.argv:
        check(acl.rt.stream_wait_event(sums, uploaded))
    check(acl.mdl.ri_execute_async(graph, sums))
    check(acl.rt.launch_callback(show, step, BLOCK, sums))
    check(acl.rt.synchronize_device())

running = False
check(acl.util.stop_thread(server))
check(acl.rt.unsubscribe_report(server, sums))
check(acl.mdl.ri_destroy(graph))
check(acl.rt.reset_device(0))
check(acl.finalize())
