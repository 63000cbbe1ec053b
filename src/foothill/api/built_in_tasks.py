"""Reductions and random numbers. NumPy does the arithmetic, and loads only when one of them is used."""

import struct
from enum import IntEnum
from typing import Annotated

from foothill.abi.ctype import U8, U64, Address, Const, In, array
from foothill.abi.structs import Struct
from foothill.api.headers import acl_rt
from foothill.api.refusals import at_most, positive, reserved
from foothill.errors import AclError, unsupported
from foothill.operators.datatype import DataType
from foothill.runtime.lane import Task
from foothill.runtime.stream import Stream
from foothill.runtime.thread import Thread
from foothill.runtime.transfer import Indirect, Origin
from foothill.status import Status

_FLOATS = {DataType.FLOAT16, DataType.BF16, DataType.FLOAT}
_REDUCED = _FLOATS | {DataType.INT8, DataType.INT16, DataType.INT32}
_UNIFORM = _FLOATS | {DataType.INT32, DataType.INT64, DataType.UINT32, DataType.UINT64}
_WORDS = {2: struct.Struct("<H"), 4: struct.Struct("<I"), 8: struct.Struct("<Q")}
_COUNTER = struct.Struct("<QQ")


@acl_rt.enum("aclrtReduceKind", "ACL_RT_MEMCPY_SDMA_AUTOMATIC_", invalid=Status.RT_PARAM_INVALID)
class Reduction(IntEnum):
    SUM = 10
    MAX = 11
    MIN = 12
    EQUAL = 13


@acl_rt.enum("aclrtRandomNumFuncType", "ACL_RT_RANDOM_NUM_FUNC_TYPE_", invalid=Status.RT_PARAM_INVALID)
class Distribution(IntEnum):
    DROPOUT_BITMASK = 0
    UNIFORM_DIS = 1
    NORMAL_DIS = 2
    TRUNCATED_NORMAL_DIS = 3


@acl_rt.struct("aclrtRandomParaInfo")
class Parameter(Struct):
    isAddr: U8
    valueOrAddr: Annotated[list[int], array(U8, 8)]
    size: U8
    rsv: Annotated[list[int], array(U8, 6)]


@acl_rt.struct("aclrtDropoutBitmaskInfo")
class Dropout(Struct):
    dropoutRation: Parameter


@acl_rt.struct("aclrtUniformDisInfo")
class Uniform(Struct):
    min: Parameter
    max: Parameter


@acl_rt.struct("aclrtNormalDisInfo")
class Normal(Struct):
    mean: Parameter
    stddev: Parameter


@acl_rt.struct("")
class Parameters(Struct):
    is_union = True
    dropoutBitmaskInfo: Dropout
    uniformDisInfo: Uniform
    normalDisInfo: Normal


@acl_rt.struct("aclrtRandomNumFuncParaInfo")
class RandomFunction(Struct):
    funcType: Distribution
    paramInfo: Parameters


@acl_rt.struct("aclrtRandomNumTaskInfo")
class RandomRequest(Struct):
    dataType: DataType
    randomNumFuncParaInfo: RandomFunction
    randomParaAddr: Address | None
    randomResultAddr: Address
    randomCounterAddr: Address
    randomSeed: Parameter
    randomNum: Parameter
    rsv: Annotated[list[int], array(U8, 8)]


@acl_rt.function("aclrtReduceAsync")
def reduce_async(
    thread: Thread,
    dst: Address,
    src: Const[Address],
    count: U64,
    kind: Reduction,
    type: DataType,
    stream: Stream | None,
    reserve: Address | None,
) -> None:
    from foothill.operators.built_in import Reduce

    reserved(reserve, "reserve", Status.INVALID_PARAM)
    positive(count, "count")
    if type not in _REDUCED:
        raise AclError(Status.RT_FEATURE_NOT_SUPPORT, f"the chip does not reduce data of type {type}")
    if kind is Reduction.EQUAL:
        raise unsupported("ACL_RT_MEMCPY_SDMA_AUTOMATIC_EQUAL")
    if count % type.size_bytes:
        raise AclError(Status.RT_PARAM_INVALID, f"`count` is {count}, which is no multiple of {type.size_bytes} bytes")
    thread.stream(stream).submit(thread, Reduce(thread, dst, src, count, kind.name, type))


class _RandomLaunch(Indirect):
    """The counter is in device memory, and any other parameter may be."""

    def __init__(self, thread: Thread, request: RandomRequest) -> None:
        self._function, self._dtype = request.randomNumFuncParaInfo.funcType, request.dataType
        if self._dtype not in (_UNIFORM if self._function is Distribution.UNIFORM_DIS else _FLOATS):
            raise AclError(Status.RT_PARAM_INVALID, f"{self._function.name} does not give data of type {self._dtype}")
        self._result = request.randomResultAddr
        given = request.randomNumFuncParaInfo.paramInfo.uniformDisInfo  # all three members have this layout
        shape = [given.min] if self._function is Distribution.DROPOUT_BITMASK else [given.min, given.max]
        sized = [(request.randomSeed, 8), (request.randomNum, 8), *((each, self._dtype.size_bytes) for each in shape)]
        cells = [(request.randomCounterAddr, _COUNTER)]
        self._words: list[int | None] = []  # None for those in device memory
        for parameter, size in sized:
            at_most(parameter.isAddr, 1, "isAddr")
            data = bytes(parameter.valueOrAddr)
            if parameter.isAddr:
                cells.append((int.from_bytes(data, "little"), _WORDS[size]))
            self._words.append(None if parameter.isAddr else int.from_bytes(data[:size], "little"))
        super().__init__(thread, cells)

    def resolve(self, origin: Origin, values: list[int]) -> Task:
        from foothill.operators.built_in import Random

        counter, fetched = values[0] | values[1] << 64, iter(values[2:])
        seed, count, *shape = [next(fetched) if word is None else word for word in self._words]
        return Random(origin, self._result, count, self._dtype, self._function.name, (seed, counter), shape)


@acl_rt.function("aclrtRandomNumAsync")
def random_async(thread: Thread, task_info: In[RandomRequest], stream: Stream | None, reserve: Address | None) -> None:
    reserved(reserve, "reserve")
    thread.stream(stream).submit(thread, _RandomLaunch(thread, task_info.get()))
