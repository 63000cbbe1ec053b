"""Derives pyACL's functions from the C declarations, as a table that the package in `acl/` binds.

pyACL keeps C's order of arguments. Outputs leave the arguments and are returned, before the status.
"""

import json
import re
from typing import Any

from foothill.abi.ctype import ArrayType, CType, ReferenceType, StringType
from foothill.abi.function import VOID, Function
from foothill.abi.header import FUNCTIONS
from foothill.abi.structs import StructType

Json = dict[str, Any]

_HEADERS = re.compile(r"acl/acl_(base_rt|base_mdl|mdl|rt|rt_allocator|rt_memory_soma)\.h|foothill/pyacl\.h")
_MODULES = {"aclrt": "acl.rt", "aclmdl": "acl.mdl", "aclsys": "acl", "acl": "acl", "pyacl": "own"}
_WORDS = {"UnSub": "Unsub", "UnLoad": "Unload", "UnReg": "Unreg", "TimeOut": "Timeout"}
_RENAMED = {
    "aclrtGetVersion": "acl.get_version",
    "aclrtGetSocName": "acl.get_soc_name",
    "aclrtGetCurrentContext": "acl.rt.get_context",
    "aclrtSetCurrentContext": "acl.rt.set_context",
}

# The pointers that are neither one number to return nor one constant struct, as `function:parameter:size`.
_POINTERS = {
    # Its length leaves the arguments.
    "list": """
        aclCreateTensorDesc:dims:numDims aclSetTensorShape:dims:numDims aclrtNotifyBatchReset:notifies:num
        aclrtNotifySetImportPid:pid:num aclrtIpcMemSetImportPid:pid:num aclrtMemSetPidToShareableHandle:pid:pidNum
        aclrtMemSetPidToShareableHandleV2:pid:pidNum aclrtMemUceRepair:memUceInfoArray:arraySize
        aclrtMemSetAccess:desc:count aclrtCreateLabelList:labels:num
    """,
    # Text to return.
    "buffer": """
        aclrtGetFunctionName:name:maxLen aclmdlRIGetName:name:maxLen aclrtIpcMemGetExportKey:key:len
        aclrtNotifyGetExportKey:key:len aclrtDeviceGetPCIBusId:pciBusId:len aclsysGetVersionStr:versionStr:128
    """,
    # A struct of a list and its length, for which pyACL takes the list.
    "options": """
        aclrtBinaryLoadFromFile:options aclrtBinaryLoadFromData:options aclrtLaunchKernelWithConfig:cfg
        aclrtLaunchKernelV2:cfg
    """,
    "in": """
        aclrtMallocWithCfg:cfg aclrtMallocHostWithCfg:cfg aclrtMallocForTaskScheduler:cfg
        aclrtMemGetAllocationGranularity:prop aclrtMemGetAccess:location aclrtSetStreamAttribute:value
        aclrtCntNotifyRecord:info aclrtCntNotifyWaitWithTimeout:info aclsysGetVersionStr:pkgName
        aclsysGetVersionNum:pkgName
    """,
    "out": """
        aclsysGetCANNVersion:version aclrtPointerGetAttributes:attributes aclrtDeviceGetUuid:uuid
        aclrtGetDeviceUtilizationRate:utilizationInfo aclrtGetStreamAttribute:value aclrtIpcGetEventHandle:handle
        aclrtMemGetAllocationPropertiesFromHandle:prop
    """,
    "in out": "aclmdlRICaptureThreadExchangeMode:mode",
    "address": "aclrtGetPrimaryCtxState:flags",
}
_USES = {
    (function, name): (role, "".join(size))
    for role, rows in _POINTERS.items()
    for function, name, *size in (row.split(":") for row in rows.split())
}
_LENGTHS = {(function, size): name for (function, name), (role, size) in _USES.items() if role == "list"}

# Families that have arrays, untyped outputs or callbacks which their declarations do not show.
_LEFT_OUT = re.compile(
    r"aclmdlRI(GetStreams|GetTasksByStream|.*Cond)|aclGetCannAttributeList|aclAppLog|.*StreamConfig|aclrt(Allocator"
    r"|CreateStreamV2|CheckMemType|MemcpyAsyncWithOffset|LaunchKernelWithArgsArray|GetGroupInfoDetail|RandomNumAsync)"
)
_COUNT = re.compile(r"num(?!Blocks)|count$|.*Num$")
_CALLBACK = re.compile(r"Callback$|Func$")
_WRAPPED_BY_HAND = {"aclrtLaunchCallback", "aclrtLaunchHostFunc", "aclrtSetExceptionInfoCallback"}
_BINARY_STRUCTS = {"aclrtUuid", "aclrtIpcEventHandle"}  # their chars are no text


class _Underivable(Exception):
    pass


def table() -> str:
    """Each function by its module and name, as JSON. It is null if it can only be refused."""
    modules: dict[str, Json] = {module: {} for module in _MODULES.values()}
    for function in FUNCTIONS.values():
        if _HEADERS.fullmatch(function.header):
            module, _, name = python_name(function.name).rpartition(".")
            try:
                modules[module][name] = _signature(function)
            except _Underivable:
                modules[module][name] = None
    return json.dumps(modules, sort_keys=True)


def python_name(c_name: str) -> str:
    prefix = next(filter(c_name.startswith, _MODULES))
    name = re.sub("|".join(_WORDS), lambda match: _WORDS[match[0]], c_name.removeprefix(prefix))
    return _RENAMED.get(c_name) or f"{_MODULES[prefix]}.{_snake_case(name)}"


def _snake_case(name: str) -> str:
    return re.sub(r"(?<=[a-z0-9])(?=[A-Z])(?!(?<=P2)P)|(?<=[A-Z])(?=[A-Z][a-z])", "_", name).lower()


def _signature(function: Function) -> Json:
    is_bare_name = not function.built and not function.parameters
    if is_bare_name or _LEFT_OUT.match(function.name):
        raise _Underivable
    return {
        "symbol": function.name,
        "doc": f"{function.prototype}\n\n{function.comment}".strip(),
        "parameters": [_parameter(function, name, ctype) for name, ctype in function.parameters],
        "result": None if function.result is VOID else _describe(function.result),
    }


def _parameter(function: Function, name: str, ctype: CType) -> Json:
    found = {"name": _snake_case(name), "role": "value"}
    if _CALLBACK.search(ctype.spelling) and function.name not in _WRAPPED_BY_HAND:
        raise _Underivable
    if items := _LENGTHS.get((function.name, name)):
        return found | {"role": "length", "of": _snake_case(items)}
    if not isinstance(ctype, ReferenceType):
        return found | {"type": _describe(ctype)}

    role, size = _USES.get((function.name, name)) or (_usual_role(function, ctype), "")
    if role == "address":
        return found | {"type": {"format": ctype.format}}
    if role == "in" and ctype.target.format == "c":
        return found | {"type": {"text": 0}}
    return found | {
        "role": role,
        "size": _snake_case(size),
        "nullable": ctype.nullable,
        "type": _describe(ctype.target),
    }


def _usual_role(function: Function, ctype: ReferenceType) -> str:
    """Refuses wherever the pointer could be to an array, or could be read as well as written."""
    if "aclrtExceptionInfo" in ctype.spelling:  # which is opaque
        return "address"
    is_const, is_struct = ctype.spelling.startswith("const "), isinstance(ctype.target, StructType)
    has_stray_count = any(
        _COUNT.match(name) and not isinstance(each, ReferenceType) and (function.name, name) not in _LENGTHS
        for name, each in function.parameters
    )
    if has_stray_count or ctype.target.format == "c" or is_const != is_struct:
        raise _Underivable
    return "in" if is_const else "out"


def _describe(ctype: CType, *, binary: bool = False) -> Json:
    if isinstance(ctype, StringType):
        return {"text": 0}
    if isinstance(ctype, ArrayType):
        if ctype.item.format == "c" and not binary:
            return {"text": ctype.length}
        return {"item": _describe(ctype.item), "length": ctype.length}
    if isinstance(ctype, ReferenceType):
        return {"items": _describe(ctype.target)}
    if isinstance(ctype, StructType):
        binary = ctype.spelling in _BINARY_STRUCTS
        fields = [[name, _snake_case(name), at, _describe(each, binary=binary)] for name, each, at in ctype.members]
        return {"fields": fields, "size": ctype.size, "union": ctype.python_class.is_union}
    return {"format": ctype.format.replace("c", "B")}
