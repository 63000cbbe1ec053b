"""Calls C functions with one bad argument at a time, each function in a process of its own.

Usage: careless_caller.py EVERY OFFSET, to take one function in EVERY. It looks for arguments that the function accepts,
and spoils each in turn. It prints each call that crashed, hung or failed inside Foothill, and then a count of the
functions.
"""

import ctypes
import functools
import mmap
import os
import random
import re
import signal
import sys

from foothill import api
from foothill.abi.ctype import HandleType, PointerType
from foothill.abi.header import FUNCTIONS

WILD, HUGE = 0xDEAD_0000_BEE0, (-1, 1 << 62, (1 << 31) - 1, 1 << 31)
PATIENCE_SECONDS, SCRATCH_BYTES, TRIES = 30, 1 << 16, 24
FLOAT, HALF, INT32, INT64, BOOL = 0, 1, 3, 9, 12
FIRST_PHASE = "GetWorkspaceSize"
library = functools.cache(ctypes.CDLL)
kept = []


def call(name, *words):
    function = library(f"lib{by_name[name].libraries[0]}.so")[name]
    function.restype = ctypes.c_uint64
    return function(*map(ctypes.c_uint64, words))


def scratch(*words):
    """Memory that is followed by none, so that a huge size cannot reach anything else."""
    kept.append(array := (ctypes.c_uint64 * len(words)).from_buffer(mmap.mmap(-1, SCRATCH_BYTES + mmap.PAGESIZE)))
    array[:] = words
    library(None).mprotect(ctypes.c_uint64(ctypes.addressof(array) + SCRATCH_BYTES), mmap.PAGESIZE, 0)
    return ctypes.addressof(array)


def word_at(address):
    return ctypes.c_uint64.from_address(address).value


def made_by(name, *words):
    call(name, output := scratch(0), *words)
    return word_at(output)


def zeros():
    call("aclrtMemset", memory := made_by("aclrtMalloc", 4096, 0), 4096, 0, 4096)
    return memory


def integers(*values):
    return call("aclCreateIntArray", scratch(*values), len(values))


@functools.cache
def tensor(name, dtype, *shape):
    dims = scratch(*shape, 0), len(shape)
    return call("aclCreateTensor", *dims, dtype, 0, 0, 2, *dims, zeros())


def is_callback(ctype):
    """Only the program can call one, so a wild one is the program's own crash."""
    return type(ctype) is PointerType and re.search("Callback|Func$", ctype.spelling)


def plausible(name, ctype, dtype, shape):
    if isinstance(ctype, HandleType):
        return handle(name, ctype.kind, dtype, shape) if not ctype.nullable or random.random() < 0.6 else 0
    if is_callback(ctype):
        return ctypes.cast(library(None).getpid, ctypes.c_void_p).value
    if ctype.spelling.endswith("void*"):
        return scratch(0) if "host" in name.lower() else zeros()
    return scratch(0) if isinstance(ctype, PointerType) else random.choice([0, 1, 1, 2])


def handle(name, kind, dtype, shape):
    if re.search("(?i)ind(ex|ices)|target", name):
        dtype = INT64
    makers = {
        "Stream": lambda: made_by("aclrtCreateStream"),
        "Event": lambda: made_by("aclrtCreateEvent"),
        "Context": lambda: made_by("aclrtGetCurrentContext"),
        "Notify": lambda: made_by("aclrtCreateNotify", 0),
        "Graph": lambda: made_by("aclmdlRIBuildBegin", 0),
        "Tensor": lambda: tensor(name, BOOL if "mask" in name.lower() else dtype, *shape),
        "TensorList": lambda: call("aclCreateTensorList", scratch(tensor(random.random(), dtype, *shape)), 1),
        "Scalar": lambda: call("aclCreateScalar", scratch(1), INT64),
        "IntArray": lambda: integers(*[0 if re.search("(?i)pad|dim", name) else 1] * random.choice([1, 2, 2, 3, 4])),
    }
    simple = [each for each in by_name.values() if getattr(each.result, "kind", None) is kind and not each.parameters]
    return call(simple[0].name) if simple else makers.get(kind.__name__, int)()


def mistakes(name, ctype, strays):
    kind = ctype.kind.__name__ if isinstance(ctype, HandleType) else ""
    if is_callback(ctype):
        return [0]
    if kind == "IntArray":
        return [0, *strays[:3], *(integers(*[each] * count) for each in HUGE for count in (1, 2, 3, 4))]
    if kind == "Scalar":
        return [0, *strays[:3], *(call("aclCreateScalar", scratch(each), INT64) for each in HUGE)]
    if isinstance(ctype, PointerType):
        return [0, *strays]
    return [] if "timeout" in name.lower() else [0, *HUGE]


def attempt(function, words, description):
    """Whether the function accepted them. An operator is then run too."""
    progress[:] = f"{function.name} with {description}".ljust(len(progress)).encode()
    signal.alarm(PATIENCE_SECONDS)
    refused = call(function.name, *words) & 0xFFFF_FFFF and function.returns_status
    if not refused and function.name.endswith(FIRST_PHASE):
        size, executor = map(word_at, words[-2:])
        call(function.name.removesuffix(FIRST_PHASE), made_by("aclrtMalloc", size, 0) if size else 0, size, executor, 0)
        if call("aclrtSynchronizeDevice"):
            call("aclrtDeviceTaskAbort", 0, 0)
    if b"failed inside" in (message := ctypes.string_at(call("aclGetRecentErrMsg") or scratch(0))):
        print(progress[:].decode().strip(), message, flush=True)
    return not refused


def abuse(function):
    random.seed(function.name)
    call("aclrtSetDevice", 0)
    call("aclrtDestroyStream", stale := made_by("aclrtCreateStream"))
    strays = [WILD, stale, call("aclCreateBoolArray", scratch(0), 1), *(scratch(*[each] * 64) for each in HUGE[:2])]
    for _ in range(TRIES):
        dtype, shape = random.choice([FLOAT, FLOAT, HALF, INT32]), [random.choice([1, 2])] * random.randint(1, 5)
        good = [plausible(*each, dtype, shape) for each in function.parameters]
        if attempt(function, good, "plausible arguments"):
            break
    for at, (name, ctype) in enumerate(function.parameters):
        for number, bad in enumerate(mistakes(name, ctype, strays)):
            attempt(function, [*good[:at], bad, *good[at + 1 :]], f"mistake {number} for {name}")


if __name__ == "__main__":
    api.load()
    by_name, progress = {function.name: function for function in FUNCTIONS.values()}, mmap.mmap(-1, 200)
    every, offset = map(int, sys.argv[1:3])
    names = sorted(name for name in by_name if name + FIRST_PHASE not in by_name)
    for name in (chosen := names[offset::every]):
        if not os.fork():
            abuse(by_name[name])
            os._exit(0)
        if status := os.waitstatus_to_exitcode(os.wait()[1]):
            print(f"{progress[:].decode().strip()}: ended with {status}", flush=True)
    print(len(chosen))
