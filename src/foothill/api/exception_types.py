"""The struct that describes a failed task. acl keeps it opaque, and the rt layer shows it."""

from enum import IntEnum
from typing import Annotated

from foothill.abi.ctype import I32, U8, U16, U32, U64, Address, Const, PointerType, array
from foothill.abi.structs import Struct
from foothill.api.rt_headers import base

_LARGEST_DETAIL_WORDS = 260  # the union's members for fused and collective tasks, which Foothill never fills in


@base.enum("rtExceptionExpandType_t", "RT_EXCEPTION_", invalid=None)
class Kind(IntEnum):
    INVALID = 0
    FFTS_PLUS = 1
    AICORE = 2
    UB = 3
    CCU = 4
    FUSION = 5
    AICPU = 6


@base.enum("rtCoreType_t", "RT_CORE_TYPE_")
class CoreType(IntEnum):
    AIC = 0
    AIV = 1


@base.struct("rtArgsSizeInfo_t")
class SizeInfo(Struct):
    infoAddr: Address | None
    atomicIndex: U32


@base.struct("rtExceptionKernelInfo_t")
class KernelInfo(Struct):
    binSize: U32
    bin: Annotated[int, PointerType("rtBinHandle")]
    kernelNameSize: U32
    kernelName: str
    dfxAddr: Const[Address] | None
    dfxSize: U16
    reserved: Annotated[list[int], array(U8, 2)]
    elfDataFlag: I32


@base.struct("rtExceptionArgsInfo_t")
class ArgumentsInfo(Struct):
    argsize: U32
    argAddr: Address | None
    sizeInfo: SizeInfo
    exceptionKernelInfo: KernelInfo


@base.struct("rtAicoreExDetailInfo_t")
class CoreDetail(Struct):
    exceptionArgs: ArgumentsInfo


@base.struct("rtAicpuExDetailInfo_t")
class CpuDetail(Struct):
    funcHandle: Annotated[int, PointerType("rtFuncHandle")]
    soName: str
    functionName: str
    kernelName: str
    argAddr: Address | None
    argsize: U32


@base.struct("")
class Detail(Struct):
    is_union = True
    aicoreInfo: CoreDetail
    aicpuInfo: CpuDetail
    reserved: Annotated[list[int], array(U64, _LARGEST_DETAIL_WORDS)]


@base.struct("rtExceptionExpandInfo_t")
class Expansion(Struct):
    type: Kind
    u: Detail


@base.struct("rtExceptionInfo")
class ExceptionInfo(Struct):
    taskid: U32
    streamid: U32
    tid: U32
    deviceid: U32
    retcode: U32
    expandInfo: Expansion


base.define("typedef struct rtExceptionInfo rtExceptionInfo_t;")


@base.struct("rtExceptionErrRegInfo_t")
class CoreRegisters(Struct):
    coreId: U32
    coreType: CoreType
    startPC: U64
    currentPC: U64
    errReg: Annotated[list[int], array(U32, 64)]
