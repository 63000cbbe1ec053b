"""What the tests of the kinds of memory share."""

import numpy as np

PAGE = 2 << 20


def memory_info(acl, kind=1):
    free, total = np.zeros(1, "u8"), np.zeros(1, "u8")
    acl.do("aclrtGetMemInfo", kind, free, total)
    return int(free[0]), int(total[0])


def reserve(acl, size=PAGE):
    return acl.get("aclrtReserveMemAddress", size, 0, None, 0)


def increment(acl, address, amount):
    acl.do("increment", address, amount, None)
    return acl.aclrtSynchronizeStream(None)
