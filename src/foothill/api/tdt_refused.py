"""The queue functions that CANN serves only to a program on the device's own CPU, and refuses on a host."""

from typing import Annotated, Any, NoReturn

from foothill.abi.ctype import I32, U32, Address, Const, Out, PointerType, Size, ctype_of
from foothill.api.tdt_queues import tdt
from foothill.errors import AclError
from foothill.runtime.thread import Thread
from foothill.status import Status

tdt.define("typedef void* acltdtBuf;")
Buffer = Annotated[int, PointerType("acltdtBuf")]

_PARAMETERS: dict[str, dict[str, Any]] = {
    "acltdtEnqueue": {"qid": U32, "buf": Buffer, "timeout": I32},
    "acltdtDequeue": {"qid": U32, "buf": Out[Buffer], "timeout": I32},
    "acltdtGrantQueue": {"qid": U32, "pid": I32, "permission": U32, "timeout": I32},
    "acltdtAttachQueue": {"qid": U32, "timeout": I32, "permission": Out[U32]},
    "acltdtAllocBuf": {"size": Size, "type": U32, "buf": Out[Buffer]},
    "acltdtFreeBuf": {"buf": Buffer},
    "acltdtGetBufData": {"buf": Buffer, "dataPtr": Out[Address], "size": Out[Size]},
    "acltdtSetBufDataLen": {"buf": Buffer, "len": Size},
    "acltdtGetBufDataLen": {"buf": Buffer, "len": Out[Size]},
    "acltdtAppendBufChain": {"headBuf": Buffer, "buf": Buffer},
    "acltdtGetBufChainNum": {"headBuf": Buffer, "num": Out[U32]},
    "acltdtGetBufFromChain": {"headBuf": Buffer, "index": U32, "buf": Out[Buffer]},
    "acltdtGetBufUserData": {"buf": Buffer, "dataPtr": Address, "size": Size, "offset": Size},
    "acltdtSetBufUserData": {"buf": Buffer, "dataPtr": Const[Address], "size": Size, "offset": Size},
    "acltdtCopyBufRef": {"buf": Buffer, "newBuf": Out[Buffer]},
}


def _refuse(thread: Thread, *arguments: object) -> NoReturn:
    help = "on a host, use acltdtEnqueueData and acltdtDequeueData"
    raise AclError(Status.FEATURE_UNSUPPORTED, "only a program on the device's own CPU may call this", help=help)


for _name, _parameters in _PARAMETERS.items():
    tdt.add(_name, [(each, ctype_of(hint | None)) for each, hint in _parameters.items()], _refuse)
