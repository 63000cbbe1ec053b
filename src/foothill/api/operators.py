"""Derives the two C functions of each operator from its declaration."""

from dataclasses import replace
from typing import Any

from foothill.abi.ctype import F32, I8, I32, I64, U32, U64, Address, Const, CType, Out, ctype_of
from foothill.abi.header import Header
from foothill.api.descriptors import aclnn_header
from foothill.errors import AclError
from foothill.findings import rules
from foothill.findings.finding import Label
from foothill.operators import families, not_built
from foothill.operators import operator as declared
from foothill.operators.datatype import DataType
from foothill.operators.descriptors import BoolArray, FloatArray, IntArray, Scalar, ScalarList, Tensor, TensorList
from foothill.operators.executor import Executor
from foothill.operators.operands import InOut, Input, NonConstOutput, Number, Output
from foothill.operators.operator import OPERATORS, Operator, prefixed
from foothill.runtime.stream import Stream
from foothill.runtime.thread import Thread
from foothill.status import Status

# Each of these exports every operator, and each umbrella header declares them all.
_LIBRARIES = ("opapi", "opapi_math", "opapi_nn", "opapi_cv", "opapi_transformer")
_UMBRELLAS = ("ops_math", "ops_nn")
# For graphs, these also give a workspace size that holds for any lengths of the sequences. Here every size does.
_BOUNDED = {
    *(f"FusedInferAttentionScoreV{version}" for version in range(2, 6)),
    "FlashAttentionVarLenScoreV5",
    "FlashAttentionUnpaddingScoreGradV5",
}
# The vendor's headers differ in which descriptors are const. A const one takes both.
_C_TYPES: dict[Any, CType] = {
    kind: ctype_of(annotation)
    for kinds, annotation in (
        ((Input, Output, InOut), Const[Tensor]),
        ((NonConstOutput,), Tensor),
        ((list[Input], list[Input | None], list[Output], list[InOut]), Const[TensorList]),
        ((Number,), Const[Scalar]),
        ((list[Number],), Const[ScalarList]),
        ((declared.Ints,), Const[IntArray]),
        ((declared.Floats,), Const[FloatArray]),
        ((declared.Bools,), Const[BoolArray]),
        ((int,), I64),
        ((declared.Int8,), I8),
        ((declared.Int32,), I32),
        ((declared.Uint32,), U32),
        ((declared.Uint64,), U64),
        ((declared.Float32,), F32),
        ((bool,), bool),
        ((str,), str),
        ((DataType,), DataType),
    )
    for kind in kinds
} | {float: CType("double", "d")}
_RESULTS = [("workspaceSize", ctype_of(Out[U64])), ("executor", ctype_of(Out[Executor]))]
_LAUNCH = [
    ("workspace", ctype_of(Address | None)),
    ("workspaceSize", ctype_of(U64)),
    ("executor", ctype_of(Executor)),
    ("stream", ctype_of(Stream | None)),
]

_util = aclnn_header("aclnnop/aclnn_util.h", [], _LIBRARIES)
_util.define('#define ACLNN_API __attribute__((visibility("default")))')


def header(name: str) -> Header:
    path = f"aclnnop/{prefixed(name, 'aclnn_')}.h"
    if path not in Header.all:
        aclnn_header(path, ["aclnn/aclnn_base.h", "aclnnop/aclnn_util.h"], _LIBRARIES)
        Header(path.replace("/", "/level2/"), includes=[path])
    return Header.all[path]


def _export(operator: Operator) -> None:
    def plan(thread: Thread, *arguments: Any) -> None:
        *given, workspace_size, executor = arguments
        planned = Executor(thread, operator, given)
        workspace_size.set(planned.plan.workspace_bytes)
        executor.set(planned)

    def launch(thread: Thread, workspace: int | None, size: int, executor: Executor, stream: Stream | None) -> None:
        # The second phases of a kind are all one function, and the two kinds have different objects as executors.
        if executor.operator.generated != operator.generated:
            name, planned = executor.operator.symbol, [Label.at(executor.created_at, "created here")]
            message, help = f"`executor` is one of {name}", f"launch it with {name}"
            raise AclError(Status.NN_INNER, message, help=help, rule=rules.INVALID_HANDLE, related=planned)
        executor.launch(thread, stream, workspace or 0, size)

    parameters = [
        (each.name, replace(_C_TYPES[each.kind], nullable=True) if each.optional else _C_TYPES[each.kind])
        for each in operator.c_parameters
    ]
    header(operator.header).add(f"{operator.symbol}GetWorkspaceSize", parameters + _RESULTS, plan)
    if operator.name in _BOUNDED:
        header(operator.header).add(f"{operator.symbol}GetMaxWorkspaceSize", parameters + _RESULTS, plan)
    header(operator.header).add(operator.symbol, _LAUNCH, launch)


families.load()
for _operator in OPERATORS.values():
    _export(_operator)
for _name in _UMBRELLAS:
    Header(f"aclnnop/aclnn_{_name}.h", includes=sorted({header(each.header).path for each in OPERATORS.values()}))
_util.not_built(" ".join(f"aclnn{name} aclnn{name}GetWorkspaceSize" for name in not_built.NAMES))
