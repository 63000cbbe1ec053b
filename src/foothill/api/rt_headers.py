"""The headers of libruntime.so, the layer below acl, and the way in which its functions reuse those of acl."""

import re
from collections.abc import Callable
from dataclasses import replace
from enum import IntEnum
from typing import Annotated, Any

from foothill.abi import id_of
from foothill.abi.ctype import CType, HandleType, ctype_of
from foothill.abi.header import FUNCTIONS, Header
from foothill.abi.structs import Struct
from foothill.errors import AclError
from foothill.runtime.stream import Stream
from foothill.status import Status


def _header(path: str, *includes: str) -> Header:
    return Header(
        path, includes=includes, libraries=["runtime"], status_type="rtError_t", null_status=Status.RT_PARAM_INVALID
    )


base = _header("runtime/base.h", "<stdbool.h>", "<stddef.h>", "<stdint.h>")
config, dev, kernel, mem, rt_model, stream = (
    _header(f"runtime/{name}.h", "base.h") for name in ("config", "dev", "kernel", "mem", "rt_model", "stream")
)
rts_kernel = _header("runtime/rts/rts_kernel.h", "../kernel.h")
_header("runtime/rts/rts.h", "rts_kernel.h")
_header("runtime/rt.h", "config.h", "dev.h", "kernel.h", "mem.h", "rt_model.h", "stream.h")
_header("rt_external.h", "runtime/rt.h")
for _topic in "base", "device", "kernel", "mem", "model", "stream":
    _header(f"rt_external_{_topic}.h", "rt_external.h")

base.define("#define RTS_API\ntypedef char char_t;\ntypedef int32_t rtError_t;")
base.define("static const int32_t RT_ERROR_NONE __attribute__((unused)) = 0;")
base.define("\n".join(f"typedef void* {name};" for name in ("rtStream_t", "rtModel_t", "rtBinHandle", "rtFuncHandle")))

RtStream = Annotated[Stream, HandleType("rtStream_t", kind=Stream)]

_SPELLINGS = {
    "aclrtStream": "rtStream_t",
    "aclrtBinHandle": "rtBinHandle",
    "aclrtFuncHandle": "rtFuncHandle",
    "aclrtFuncAttribute": "rtFuncAttribute",
    "aclrtLaunchKernelCfg": "rtKernelLaunchCfg_t",
    "aclrtPlaceHolderInfo": "rtPlaceHolderInfo_t",
    "aclrtEngineType": "rtEngineType",
    "aclrtTimeoutUs": "rtTimeoutUs",
    "aclrtLaunchKernelAttrId": "rtLaunchKernelAttrId",
    "aclrtLaunchKernelAttrValue": "rtLaunchKernelAttrVal_t",
    "aclrtLaunchKernelAttr": "rtLaunchKernelAttr_t",
    "aclrtBinaryLoadOptionType": "rtLoadBinaryOption",
    "aclrtBinaryLoadOptionValue": "rtLoadBinaryOptionValue_t",
    "aclrtBinaryLoadOption": "rtLoadBinaryOption_t",
    "aclrtBinaryLoadOptions": "rtLoadBinaryConfig_t",
}


def acl_handler(name: str) -> Callable[..., None]:
    """The acl function of that name, with the rt layer's code for a bad argument."""

    def call(*arguments: Any) -> None:
        try:
            FUNCTIONS[id_of(name)].handler(*arguments)
        except AclError as error:
            error.status = Status.RT_PARAM_INVALID if error.status is Status.INVALID_PARAM else error.status
            raise

    return call


def respelled(ctype: CType) -> CType:
    """A type of acl under its name in the rt layer, where it has the same layout."""
    return replace(ctype, spelling=re.sub(r"\bacl\w+", lambda found: _SPELLINGS[found[0]], ctype.spelling))


def twin(header: Header, name: str, acl_name: str, **changed: CType) -> None:
    """Exports an acl function under the name of the rt function that it wraps on a card."""
    parameters = FUNCTIONS[id_of(acl_name)].parameters
    header.add(name, [(each, respelled(changed.get(each, ctype))) for each, ctype in parameters], acl_handler(acl_name))


def twin_enum(header: Header, members: type[IntEnum], prefix: str) -> None:
    rows = ",\n".join(f"  {prefix}{name} = {member.value}" for name, member in members.__members__.items())
    header.define(f"typedef enum {{\n{rows}\n}} {respelled(ctype_of(members)).spelling};")


def twin_struct(header: Header, fields: type[Struct], **renamed: str) -> None:
    members = tuple((renamed.get(name, name), respelled(ctype), at) for name, ctype, at in fields.layout.members)
    layout = replace(fields.layout, members=members)
    header.define(f"typedef {layout.keyword} {layout.body} {respelled(layout).spelling};")
