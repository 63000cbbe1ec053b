"""Two ranks that one thread drives, which it can because HCCL's calls do not block."""

import numpy as np
from support import Client

INT8, INT16, INT32, FP16, FP32, INT64, UINT64, UINT8, UINT16, UINT32, FP64, BFP16 = range(12)
SUM, PROD, MAX, MIN = range(4)
E_PARA, E_PTR, E_NOT_SUPPORT, E_TIMEOUT, E_OPEN_FILE_FAILURE, E_REMOTE = 1, 2, 5, 9, 10, 21
PEER_FAILED = 507048


class Pair(Client):
    """Iterating over it gives each rank, with that rank's device current."""

    def __init__(self, sdk):
        super().__init__(sdk.libraries / "libascendcl.so", sdk.libraries / "libhccl.so")
        self.streams = [self.stream() for _ in self]
        self.comms = self.communicators()

    def __iter__(self):
        for rank in 0, 1:
            self.do("aclrtSetDevice", rank)
            yield rank

    def communicators(self):
        comms = np.zeros(2, "u8")
        self.do("HcclCommInitAll", 2, np.int32([0, 1]), comms)
        return comms

    def call(self, rank, name, *arguments):
        self.do(name, *arguments, self.comms[rank], self.streams[rank])

    def uploads(self, arrays):
        return [self.upload(arrays[rank]) for rank in self]

    def synchronize(self):
        return [self.aclrtSynchronizeStream(self.streams[rank]) for rank in self]

    def results(self, addresses, count, dtype="i4"):
        assert self.synchronize() == [0, 0], self.message()
        return [self.download(addresses[rank], count, dtype).tolist() for rank in self]
