"""A right program that checks the conventions of the vendor's pyACL. Its argument is a kernel binary."""

import contextlib
import gc
import io
import struct
import sys
import threading
import weakref

import acl
import numpy as np
import pytest
from acl import rt, util

HOST_TO_DEVICE, DEVICE_TO_HOST = 1, 2
MIB = 1 << 20


def ok(result):
    output, status = result
    assert status == 0, acl.get_recent_err_msg()
    return output


def upload(data):
    address = ok(rt.malloc(len(data), 0))
    assert rt.memcpy(address, len(data), util.bytes_to_ptr(data), len(data), HOST_TO_DEVICE) == 0
    return address


def check_results():
    assert acl.get_soc_name() == "Ascend910B1"
    assert acl.get_recent_err_msg() is None
    assert [type(each) for each in acl.get_version()] == [int] * 4
    version = ok(acl.get_cann_version(1))
    assert version["version"].startswith(f"{version['major_version']}.{version['minor_version']}")
    assert ok(acl.get_version_str("runtime")).startswith(version["major_version"])
    assert (acl.float_to_float16(1.5), acl.float16_to_float(0xC000), acl.data_type_size(9)) == (0x3E00, -2.0, 8)
    free, total, status = rt.get_mem_info(1)
    assert status == 0 and 1 << 32 < free <= total
    assert (rt.get_device(), rt.get_run_mode(), rt.get_primary_ctx_state(0)) == ((0, 0), (1, 0), (1, 0, 0))
    assert rt.set_context(ok(rt.get_context())) == 0


def check_descriptions():
    desc = acl.create_tensor_desc(1, [2, np.int64(3), 5], 2)
    assert (acl.get_tensor_desc_num_dims(desc), acl.get_tensor_desc_size(desc)) == (3, 60)
    assert (acl.get_tensor_desc_dim_v2(desc, 1), acl.get_tensor_desc_dim(desc, 3)) == ((3, 0), -1)
    assert acl.set_tensor_desc_name(desc, "权重") is None
    assert acl.get_tensor_desc_name(desc) == "权重"
    assert acl.destroy_tensor_desc(desc) is None
    address = upload(bytes(64))
    buffer = acl.create_data_buffer(address, 64)
    assert (acl.get_data_buffer_addr(buffer), acl.get_data_buffer_size_v2(buffer)) == (address, 64)
    assert acl.destroy_data_buffer(buffer) == 0


def check_dicts_and_lists():
    prop = {"handleType": 0, "allocationType": 0, "memAttr": 4, "location": {"id": 0, "type": 1}, "reserve": 0}
    assert rt.mem_get_allocation_granularity(prop, 0) == (2 * MIB, 0)
    handle, address = ok(rt.malloc_physical(2 * MIB, prop, 0)), ok(rt.reserve_mem_address(2 * MIB, 0, 0, 1))
    assert rt.map_mem(address, 2 * MIB, 0, handle, 0) == 0
    shared = ok(rt.mem_export_to_shareable_handle(handle, 0, 0))
    assert rt.mem_set_pid_to_shareable_handle(shared, [ok(rt.device_get_bare_tgid())]) == 0

    assert ok(rt.malloc_with_cfg(64, 0, {}))
    address = ok(rt.malloc_with_cfg(64, 0, {"numAttrs": 1, "attrs": [{"attr": 1, "value": {"moduleId": 33}}]}))
    attributes = ok(rt.pointer_get_attributes(address))
    assert (attributes.keys(), attributes["location"]) == ({"location", "page_size", "rsv"}, {"id": 0, "type": 1})
    assert rt.ipc_mem_close(ok(rt.ipc_mem_get_export_key(address, 64, 65, 0))) == 0
    assert len(ok(rt.device_get_uuid(0))["bytes"]) == 16

    stream = ok(rt.create_stream())
    assert rt.set_stream_attribute(stream, 3, {"userCustomTag": 77}) == 0
    assert rt.get_stream_attribute(stream, 3) == ({"userCustomTag": 77}, 0)
    assert rt.notify_batch_reset([ok(rt.create_notify(0)), ok(rt.create_notify(0))]) == 0
    assert acl.mdl.ri_capture_thread_exchange_mode(2) == (0, 0)
    assert acl.mdl.ri_capture_thread_exchange_mode(0) == (2, 0)


def check_a_kernel():
    values = np.arange(4096, dtype="f4")
    source, target = upload(values.tobytes()), ok(rt.malloc(values.nbytes, 0))
    binary = ok(rt.binary_load_from_file(sys.argv[1], [{"type": 1, "value": 1}]))
    function = ok(rt.binary_get_function(binary, "Scale"))
    assert "Scale" in ok(rt.get_function_name(function, 64))
    arguments = ok(rt.kernel_args_init(function))
    for address in source, target:
        word = struct.pack("Q", address)
        ok(rt.kernel_args_append(arguments, util.bytes_to_ptr(word), 8))
    assert rt.kernel_args_finalize(arguments) == 0
    assert rt.launch_kernel_with_config(function, 8, 0, [], arguments, 0) == rt.synchronize_stream(0) == 0

    host = ok(rt.malloc_host(values.nbytes))
    view = util.ptr_to_numpy(host, (64, 64), 11)
    assert rt.memcpy(host, values.nbytes, target, values.nbytes, DEVICE_TO_HOST) == 0
    assert view.dtype == "f4" and (view.ravel() == 2 * values).all()


def check_util():
    array = np.arange(6, dtype="f2").reshape(2, 3)
    assert util.ptr_to_bytes(util.numpy_to_ptr(array), 12) == array.tobytes()
    address, copy = util.numpy_contiguous_to_ptr(array.T)
    assert util.ptr_to_numpy(address, (3, 2), 23).tolist() == copy.tolist() == [[0, 3], [1, 4], [2, 5]]
    for code in "?bBhHiIlLqQefdFD":
        assert util.ptr_to_numpy(address, (0,), np.dtype(code).num).dtype == code
    with pytest.warns(UserWarning, match="not contiguous"):
        util.numpy_to_ptr(array.T)

    seen = []
    threads = [ok(util.start_thread(seen.append, [index])) for index in range(8)]
    assert [util.stop_thread(each) for each in threads] == [0] * 8
    assert sorted(seen) == [[index] for index in range(8)]
    with contextlib.redirect_stderr(io.StringIO()), pytest.raises(RuntimeError, match="ZeroDivisionError"):
        util.stop_thread(ok(util.start_thread(lambda: 1 / 0, None)))


def check_callbacks():
    class Payload:
        pass

    seen, payload, stream = [], Payload(), ok(rt.create_stream())
    assert rt.subscribe_report(threading.get_ident(), stream) == 0
    assert rt.launch_callback(seen.append, payload, 0, stream) == 0
    assert (rt.process_report(-1), rt.process_report(1), seen) == (0, 507012, [payload])
    alive = weakref.ref(payload)
    del payload, seen[:]
    gc.collect()
    assert alive() is None

    stream = ok(rt.create_stream())
    assert acl.mdl.ri_capture_begin(stream, 0) == rt.launch_host_func(stream, seen.append, "replayed") == 0
    graph = ok(acl.mdl.ri_capture_end(stream))
    for _ in range(3):
        assert acl.mdl.ri_execute_async(graph, stream) == rt.synchronize_stream(stream) == 0
    assert seen == ["replayed"] * 3


def check_wrong_arguments():
    for error, words, function, *arguments in [
        (TypeError, r"malloc\(size, policy\) was given 1", rt.malloc, 64),
        (TypeError, "acl.rt.malloc: size must be an int, not float", rt.malloc, 64.0, 0),
        (TypeError, "stream must be an int, not NoneType", rt.synchronize_stream, None),
        (OverflowError, "device_id is 4294967296", rt.set_device, 1 << 32),
        (OverflowError, "size is -1", rt.malloc, -1, 0),
        (TypeError, "must be a str, not bytes", acl.init, b"acl.json"),
        (ValueError, "null character", acl.init, "acl\0.json"),
        (TypeError, "dims must be a list, not int", acl.create_tensor_desc, 0, 3, 2),
        (TypeError, r"dims\[1\] must be an int", acl.create_tensor_desc, 0, [2, "3"], 2),
        (TypeError, r"prop\['location'\] must be a dict", rt.malloc_physical, MIB, {"location": 1}, 0),
        (KeyError, "the list has 0 items", rt.malloc_with_cfg, 64, 0, {"numAttrs": 9, "attrs": []}),
        (ValueError, "at most 1023 bytes", rt.get_function_name, 0, 1 << 31),
        (TypeError, "must be callable", rt.launch_callback, 5, [], 0, 0),
        (TypeError, "must be callable or None", rt.set_exception_info_callback, 5),
        (ValueError, "needs bytes, not str", util.bytes_to_ptr, "text"),
        (ValueError, "needs an ndarray, not list", util.numpy_to_ptr, [1]),
        (ValueError, "17 is not the number of a numeric type", util.ptr_to_numpy, 8, (1,), 17),
        (AttributeError, "mallok", getattr, rt, "mallok"),
    ]:
        with pytest.raises(error, match=words):
            function(*arguments)
    with pytest.warns(UserWarning, match="has no field 'atrs'"):
        rt.malloc_with_cfg(64, 0, {"atrs": []})


assert acl.init() == rt.set_device(0) == 0
for name, check in list(globals().items()):
    if name.startswith("check_"):
        check()
assert rt.reset_device(0) == acl.finalize() == 0
print("done")
