"""The single-operator interface (aclop), which compiles an operator by its name.

Foothill runs none of these but a plain copy. Frameworks link the interface and fall back to it, so all that leads up
to a launch works, and the launch then names the operator.
"""

from enum import IntEnum
from typing import Annotated, Any

from foothill.abi.ctype import F32, I32, I64, U8, Char, Const, In, Out, Size, const_pointer, ctype_of
from foothill.abi.header import Header
from foothill.api.base import DataBuffer
from foothill.api.headers import acl_op
from foothill.api.tensor_descs import TensorDesc
from foothill.errors import AclError, unsupported
from foothill.operators.datatype import DataType
from foothill.runtime.process import Process
from foothill.runtime.resource import Resource
from foothill.runtime.stream import Stream
from foothill.runtime.thread import Thread
from foothill.runtime.transfer import Copy
from foothill.status import Status

compiler = Header("acl/acl_op_compiler.h", includes=["acl/acl_op.h"], libraries=["acl_op_compiler"])


class Attributes(Resource):
    noun = "operator attribute set"

    def __init__(self, thread: Thread) -> None:
        super().__init__(thread.process.handles, thread.site)
        self.values: dict[str, object] = {}


acl_op.handle(Attributes, "aclopAttr", opaque_struct=True)


@acl_op.enum("aclopEngineType", "ACL_ENGINE_")
class Engine(IntEnum):
    SYS = 0
    AICORE = 1
    VECTOR = 2


@compiler.enum("aclopCompileType", "ACL_COMPILE_")
class CompileType(IntEnum):
    SYS = 0
    UNREGISTERED = 1


@acl_op.function("aclopCreateAttr")
def create_attributes(thread: Thread) -> Attributes:
    return Attributes(thread)


@acl_op.function("aclopDestroyAttr", void=True)
def destroy_attributes(thread: Thread, attr: Const[Attributes] | None) -> None:
    if attr:
        attr.destroy(thread.site)


def _set(thread: Thread, attr: Attributes, name: str, value: object) -> None:
    attr.values[name] = value


def _set_list(thread: Thread, attr: Attributes, name: str, count: int, values: In[Any] | None) -> None:
    attr.values[name] = values.take(count) if values and count > 0 else []


_NAMED = [("attr", ctype_of(Attributes)), ("attrName", ctype_of(str))]
for _kind, _type in {"Bool": U8, "Int": I64, "Float": F32, "DataType": DataType, "String": str}.items():
    acl_op.add(f"aclopSetAttr{_kind}", [*_NAMED, ("attrValue", ctype_of(_type))], _set)
for _kind, _type in {"Bool": In[U8], "Int": In[I64], "Float": In[F32], "DataType": In[DataType]}.items():
    _list = [("numValues", ctype_of(I32)), ("values", ctype_of(_type | None))]
    acl_op.add(f"aclopSetAttrList{_kind}", [*_NAMED, *_list], _set_list)


@acl_op.function("aclopSetAttrListListInt")
def set_lists(
    thread: Thread,
    attr: Attributes,
    attr_name: str,
    num_lists: I32,
    num_values: In[I32],
    values: Out[Annotated[In[I64] | None, const_pointer]],
) -> None:
    count = max(0, num_lists)
    lists = zip(values.take(count), num_values.take(count), strict=True)
    attr.values[attr_name] = [row.take(length) if row and length > 0 else [] for row, length in lists]


@compiler.enum("aclCompileOpt", "ACL_")
class Option(IntEnum):
    PRECISION_MODE = 0
    AICORE_NUM = 1
    AUTO_TUNE_MODE = 2
    OP_SELECT_IMPL_MODE = 3
    OPTYPELIST_FOR_IMPLMODE = 4
    OP_DEBUG_LEVEL = 5
    DEBUG_DIR = 6
    OP_COMPILER_CACHE_MODE = 7
    OP_COMPILER_CACHE_DIR = 8
    OP_PERFORMANCE_MODE = 9
    OP_JIT_COMPILE = 10
    OP_DETERMINISTIC = 11
    CUSTOMIZE_DTYPES = 12
    OP_PRECISION_MODE = 13
    ALLOW_HF32 = 14
    PRECISION_MODE_V2 = 15
    OP_DEBUG_OPTION = 16


class _Options(dict[Option, str]):
    """A part of a process."""

    def __init__(self, process: Process) -> None:
        super().__init__({Option.OP_JIT_COMPILE: "disable"})  # on every chip, so that frameworks choose aclnn


@compiler.function("aclSetCompileopt")
def set_option(thread: Thread, opt: Option, value: str) -> None:
    thread.process.part(_Options)[opt] = value


@compiler.function("aclGetCompileoptSize")
def get_option_size(thread: Thread, opt: Option) -> Size:
    """With the terminator, or zero if the option is not set."""
    value = thread.process.part(_Options).get(opt)
    return 0 if value is None else len(value.encode(errors="surrogateescape")) + 1


@compiler.function("aclGetCompileopt")
def get_option(thread: Thread, opt: Option, value: Out[Char], length: Size) -> None:
    if opt not in (options := thread.process.part(_Options)):
        raise AclError(Status.API_NOT_SUPPORT, f"ACL_{opt.name} is not set", rule=None)
    value.put_text(options[opt], length)


_Descs = Out[Annotated[Const[TensorDesc], const_pointer]]
_Buffers = Out[Annotated[Const[DataBuffer], const_pointer]]


@compiler.function("aclopCompileAndExecuteV2")
@compiler.function("aclopCompileAndExecute")
def compile_and_execute(
    thread: Thread,
    op_type: str,
    num_inputs: I32,
    input_desc: _Descs | None,
    inputs: _Buffers | None,
    num_outputs: I32,
    output_desc: _Descs | None,
    outputs: _Buffers | None,
    attr: Const[Attributes] | None,
    engine_type: Engine,
    compile_flag: CompileType,
    op_path: str | None,
    stream: Stream | None,
) -> None:
    """Only Identity between tensors of one layout, with which torch-npu copies. The rest is unsupported."""
    if (op_type, num_inputs, num_outputs) == ("Identity", 1, 1) and input_desc and inputs and output_desc and outputs:
        desc, source, target = input_desc.get(), inputs.get(), outputs.get()
        if desc.is_stored_like(output_desc.get()):
            if size := min(source.size, target.size):
                Copy(thread, target.address or 0, source.address or 0, size).queue_on(thread, thread.stream(stream))
            return
    refusal = unsupported(f"the single operator {op_type}: it runs the operators of aclnn")
    if thread.process.part(_Options)[Option.OP_JIT_COMPILE] == "enable":
        refusal.help = "switch just-in-time compilation off; in PyTorch, torch.npu.set_compile_mode(jit_compile=False)"
    raise refusal


acl_op.not_built("aclopSetAttrListString aclopExecuteV2 aclopInferShape aclopSetModelDir aclopLoad")
compiler.not_built("""
    aclopCompile aclopSetCompileFlag aclGenGraphAndDumpForOp *aclCreateGraphDumpOpt aclDestroyGraphDumpOpt
""")
