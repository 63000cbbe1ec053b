"""Goes past each limit of the C functions. Its argument is a huge file."""

import contextlib
import ctypes
import os
import sys

import graphs
import numpy as np
from support import Client

WILD, FLOAT, ND = 0xDEAD_0000_BEE0, 0, 2
acl, huge_file = Client("libascendcl.so", "libopapi.so", "libhccl.so"), os.fsencode(sys.argv[1])


def refused(words):
    assert words in (message := acl.message()), message


def tensor(shape, rank=None):
    dims, rank = np.int64(shape), rank or len(shape)
    create = acl.function("aclCreateTensor", ctypes.c_uint64)
    return create(dims, rank, FLOAT, None, 0, ND, dims, rank, acl.malloc(4))


acl.aclInit(huge_file)
refused("at most 10 MiB")
acl.do("aclrtSetDevice", 0)
acl.status_of("aclrtBinaryLoadFromFile", huge_file, None, ...)
refused("more than 1073741824 bytes")
acl.status_of("aclrtBinaryLoadFromData", WILD, 1 << 30, None, ...)
refused("is not host memory")
acl.status_of("HcclCommInitClusterInfo", huge_file, 0, ...)
refused("at most 16 MiB")
acl.status_of("aclrtMalloc", ..., 1 << 60, 0)
refused("do not fit")
acl.aclrtBinaryLoadFromFile(b"a" * (1 << 20), None, np.zeros(1, "u8"))
refused("65536")

tensor([1], rank=1 << 40)
refused("at most 64")
for shape, words in ([1] * 9, "at most 8 axes"), ([1 << 24] * 2, "no device can hold"):
    acl.status_of("aclnnAbsGetWorkspaceSize", tensor(shape), tensor(shape), ..., ...)
    refused(words)

with contextlib.ExitStack() as captures:
    capture = captures.enter_context(graphs.captured(acl))
    handle = acl.get("aclmdlRICondHandleCreate", capture.graph, 0, 0, ...)
    graphs.try_conditional(acl, capture.stream, handle, graphs.SWITCH, 65537)
    refused("1 to 65536 bodies")
    for _ in range(64):
        _, (body,) = graphs.conditional(acl, capture, graphs.IF, 1)
        capture = captures.enter_context(graphs.captured(acl, body))
    handle = acl.get("aclmdlRICondHandleCreate", capture.graph, 0, 0, ...)
    graphs.try_conditional(acl, capture.stream, handle, graphs.IF, 1)
    refused("at most 64 deep")

assert acl.download(acl.upload(np.uint8([7])), 1)[0] == 7
print("the card works")
