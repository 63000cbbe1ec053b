"""Derives the two C functions of each operator from its declaration."""

import importlib
from typing import Any

from foothill.abi.ctype import U64, Address, Const, Out, ctype_of
from foothill.abi.header import Header, camel_case
from foothill.api.descriptors import aclnn_header
from foothill.errors import AclError
from foothill.operators.descriptors import Scalar, Tensor
from foothill.operators.executor import Executor
from foothill.operators.operator import OPERATORS, Operator, Role
from foothill.runtime.stream import Stream
from foothill.runtime.thread import Thread
from foothill.status import Status

_FAMILIES = ("arithmetic",)
_LIBRARIES = ("opapi", "opapi_math")
_C_TYPES = {Role.INPUT: Const[Tensor], Role.OUTPUT: Tensor, Role.NUMBER: Const[Scalar]}

Header("aclnnop/aclnn_util.h").define('#define ACLNN_API __attribute__((visibility("default")))')


def _launch(
    thread: Thread, workspace: Address | None, workspace_size: U64, executor: Executor, stream: Stream | None
) -> None:
    if workspace_size and workspace is None:
        raise AclError(Status.NN_PARAM_NULLPTR, f"`workspace` is NULL, although its size is {workspace_size}")
    executor.launch(thread, stream, workspace or 0, workspace_size)


def _header(name: str) -> Header:
    path = f"aclnnop/{name}"
    if path not in Header.all:
        aclnn_header(path, ["aclnn/aclnn_base.h", "aclnnop/aclnn_util.h"], _LIBRARIES)
        Header(f"aclnnop/level2/{name}", includes=[path])
    return Header.all[path]


def _export(operator: Operator) -> None:
    names = [name for name in operator.roles if not (operator.in_place and name == "out")]
    parameters = [(camel_case(name), ctype_of(_C_TYPES[operator.roles[name]])) for name in names]
    if operator.in_place:
        parameters[0] = "selfRef", parameters[0][1]
    parameters += [("workspaceSize", ctype_of(Out[U64])), ("executor", ctype_of(Out[Executor]))]

    def plan(thread: Thread, *arguments: Any) -> None:
        *given, workspace_size, executor = arguments
        planned = Executor(thread, operator, dict(zip(names, given, strict=True)))
        workspace_size.set(planned.workspace_bytes)
        executor.set(planned)

    header = _header(operator.header)
    header.add(f"aclnn{operator.name}GetWorkspaceSize", parameters, plan)
    header.function(f"aclnn{operator.name}")(_launch)


for _family in _FAMILIES:
    importlib.import_module(f"foothill.operators.{_family}")
for _operator in OPERATORS.values():
    _export(_operator)
