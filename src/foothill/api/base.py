"""Element types, formats and data buffers."""

import math
import struct
from enum import IntEnum
from typing import Annotated

from foothill.abi.ctype import F32, U32, Address, Const, CType, Size
from foothill.api.headers import acl_base_rt
from foothill.operators.datatype import DataType
from foothill.runtime.resource import Resource
from foothill.runtime.thread import Thread

acl_base_rt.enum("aclDataType", "ACL_", invalid=None)(DataType)
acl_base_rt.define("typedef uint16_t aclFloat16;")
Float16 = Annotated[int, CType("aclFloat16", "H")]


@acl_base_rt.enum("aclFormat", "ACL_FORMAT_", invalid=None)
class Format(IntEnum):
    UNDEFINED = -1
    NCHW = 0
    NHWC = 1
    ND = 2
    NC1HWC0 = 3
    FRACTAL_Z = 4
    NC1HWC0_C04 = 12
    HWCN = 16
    NDHWC = 27
    FRACTAL_NZ = 29
    NCDHW = 30
    NDC1HWC0 = 32
    ACL_FRACTAL_Z_3D = 33
    NC = 35
    NCL = 47
    FRACTAL_NZ_C0_16 = 50
    FRACTAL_NZ_C0_32 = 51
    FRACTAL_NZ_C0_2 = 52
    FRACTAL_NZ_C0_4 = 53
    FRACTAL_NZ_C0_8 = 54


PLAIN_FORMATS = {Format.ND, Format.NCL, Format.NCHW, Format.NCDHW}


@acl_base_rt.function("aclDataTypeSize")
def data_type_size(thread: Thread, data_type: DataType) -> Size:
    return data_type.size_bytes if isinstance(data_type, DataType) else 8


@acl_base_rt.function("aclFloat16ToFloat")
def float16_to_float(thread: Thread, value: Float16) -> F32:
    return float(struct.unpack("e", struct.pack("H", value))[0])


@acl_base_rt.function("aclFloatToFloat16")
def float_to_float16(thread: Thread, value: F32) -> Float16:
    overflows = abs(value) >= 65520  # halfway from the largest half to the next power of two
    return int(struct.unpack("H", struct.pack("e", math.copysign(math.inf, value) if overflows else value))[0])


class DataBuffer(Resource):
    noun = "data buffer"

    def __init__(self, thread: Thread, address: int | None, size: int) -> None:
        super().__init__(thread.process.handles, thread.site)
        self.address = address
        self.size = size


acl_base_rt.handle(DataBuffer, "aclDataBuffer", opaque_struct=True)


@acl_base_rt.function("aclCreateDataBuffer")
def create_data_buffer(thread: Thread, data: Address | None, size: Size) -> DataBuffer:
    return DataBuffer(thread, data, size)


@acl_base_rt.function("aclDestroyDataBuffer")
def destroy_data_buffer(thread: Thread, data_buffer: Const[DataBuffer]) -> None:
    data_buffer.destroy(thread.site)


@acl_base_rt.function("aclUpdateDataBuffer")
def update_data_buffer(thread: Thread, data_buffer: DataBuffer, data: Address | None, size: Size) -> None:
    data_buffer.address, data_buffer.size = data, size


@acl_base_rt.function("aclGetDataBufferAddr")
def get_data_buffer_addr(thread: Thread, data_buffer: Const[DataBuffer] | None) -> Address | None:
    return data_buffer.address if data_buffer else None


@acl_base_rt.function("aclGetDataBufferSizeV2")
def get_data_buffer_size_v2(thread: Thread, data_buffer: Const[DataBuffer] | None) -> Size:
    return data_buffer.size if data_buffer else 0


@acl_base_rt.function("aclGetDataBufferSize")
def get_data_buffer_size(thread: Thread, data_buffer: Const[DataBuffer] | None) -> U32:
    return get_data_buffer_size_v2(thread, data_buffer) & 0xFFFF_FFFF
