"""The vendor's structs for loading and launching, as plain words."""

import numpy as np

LAZY_LOAD, MAGIC, CPU_KERNEL_MODE = 1, 2, 3
SCHEM_MODE, DATA_DUMP, TIMEOUT, TIMEOUT_US = 1, 6, 7, 8
LARGE_KEY = 10000000000000000001


def settings(*pairs):
    """aclrtBinaryLoadOptions or aclrtLaunchKernelCfg: a pointer and a count, then entries of 20 bytes."""
    words = np.zeros(4 + 5 * len(pairs), "u4")
    words[:4].view("u8")[:] = words.ctypes.data + 16, len(pairs)
    for row, pair in zip(words[4:].reshape(-1, 5), pairs, strict=True):
        row[:2] = pair
    return words


def launch(acl, function, *words, blocks=1, stream=None, config=None, placeholders=()):
    """The status of a launch whose arguments are 64-bit words."""
    arguments, places = np.array(words, "u8"), np.array(placeholders, "u4")
    return acl.aclrtLaunchKernelWithHostArgs(
        function, blocks, stream, config, arguments, arguments.nbytes, places, len(places)
    )


def result(acl, cell):
    acl.do("aclrtSynchronizeDevice")
    return int(acl.download(cell, 1, "i8")[0])
