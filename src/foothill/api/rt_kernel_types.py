"""The structs of the rt layer's binaries and launches."""

from enum import IntEnum
from typing import Annotated

from foothill.abi.ctype import I8, U8, U16, U32, U64, Address, Const, Out, Size, array
from foothill.abi.structs import Struct
from foothill.api import binaries, kernel_queries, kernels
from foothill.api.kernels import Placeholder
from foothill.api.rt_headers import base, kernel, rts_kernel, twin_enum, twin_struct

twin_enum(kernel, kernel_queries.Attribute, "RT_FUNCTION_ATTR_KERNEL_")
twin_enum(kernel, kernels.EngineType, "RT_ENGINE_TYPE_")
twin_enum(kernel, kernels.AttributeId, "RT_LAUNCH_KERNEL_ATTR_")
for _struct in kernels.TimeoutUs, kernels.AttributeValue, kernels.Attribute, kernels.LaunchConfig:
    twin_struct(kernel, _struct)
twin_enum(rts_kernel, binaries.OptionType, "RT_LOAD_BINARY_OPT_")
twin_struct(rts_kernel, binaries.OptionValue)
twin_struct(rts_kernel, binaries.Option, type="optionId")
twin_struct(rts_kernel, binaries.Options)
twin_struct(rts_kernel, Placeholder)


@kernel.enum("rtKernelType_t", "KERNEL_TYPE_", invalid=None)
class CpuKernelType(IntEnum):
    CCE = 0
    FWK = 1
    AICPU = 2
    AICPU_CUSTOM = 4
    AICPU_KFC = 5
    CUSTOM_KFC = 6
    HWTS = 10
    RESERVED = 99


@kernel.struct("rtDevBinary_t")
class DeviceBinary(Struct):
    magic: U32
    version: U32
    data: Const[Address]
    length: U64


@kernel.struct("rtHostInputInfo_t")
class HostInput(Placeholder):
    pass


@kernel.struct("rtArgsEx_t")
class CoreArguments(Struct):
    args: Address
    hostInputInfoPtr: Out[HostInput] | None
    argsSize: U32
    tilingAddrOffset: U32
    tilingDataOffset: U32
    hostInputInfoNum: U16
    hasTiling: U8
    isNoNeedH2DCopy: U8
    reserved: Annotated[list[int], array(U8, 4)]


@kernel.struct("rtAicpuArgsEx_t")
class CpuArguments(Struct):
    args: Address
    hostInputInfoPtr: Out[HostInput] | None
    kernelOffsetInfoPtr: Out[HostInput] | None
    argsSize: U32
    hostInputInfoNum: U16
    kernelOffsetInfoNum: U16
    soNameAddrOffset: U32
    kernelNameAddrOffset: U32
    isNoNeedH2DCopy: bool
    timeout: U16
    reserved: U8


@kernel.struct("rtCpuKernelArgs_t")
class CpuKernelArguments(Struct):
    baseArgs: CpuArguments
    cpuParamHeadOffset: Size
    rsv: Annotated[list[int], array(U32, 4)]


@kernel.struct("rtSmData_t")
class CacheSection(Struct):
    L2_mirror_addr: U64
    L2_data_section_size: U32
    L2_preload: U8
    modified: U8
    priority: U8
    prev_L2_page_offset_base: I8
    L2_page_offset_base: U8
    L2_load_to_ddr: U8
    reserved: Annotated[list[int], array(U8, 2)]


@kernel.struct("rtSmDesc_t")
class CachePlan(Struct):
    """How to use the L2 cache, which changes no result."""

    data: Annotated[list[CacheSection], array(CacheSection, 8)]
    size: U64
    remap: Annotated[list[int], array(U8, 64)]
    l2_in_main: U8
    reserved: Annotated[list[int], array(U8, 3)]


@base.struct("rtTaskCfgInfo_t")
class TaskConfig(Struct):
    qos: U8
    partId: U8
    schemMode: U8
    d2dCrossFlag: bool
    blockDimOffset: U32
    dumpflag: U8
    neverTimeout: U8
    enableProfiling: U8
    rev: U8
    localMemorySize: U32
