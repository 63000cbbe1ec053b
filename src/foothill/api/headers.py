"""The runtime's headers, and the handle and status types that all topics share."""

from typing import Annotated

from foothill.abi.ctype import CType
from foothill.abi.header import Header
from foothill.chips import Feature
from foothill.errors import AclError
from foothill.runtime.context import Context
from foothill.runtime.event import Event
from foothill.runtime.stream import Stream
from foothill.runtime.thread import Thread
from foothill.status import Status, c_name

ACL_LIBRARIES = ("acl_rt", "ascendcl")
TILING_LIBRARIES = (*ACL_LIBRARIES, "platform", "tiling_api")  # code that only computes tilings links just the last two

rt_error_codes = Header("acl/error_codes/rt_error_codes.h")
acl_base_rt = Header("acl/acl_base_rt.h", includes=["<stddef.h>", "<stdint.h>"], libraries=ACL_LIBRARIES)
acl_base_mdl = Header("acl/acl_base_mdl.h", includes=["acl/acl_base_rt.h"], libraries=ACL_LIBRARIES)
acl_op = Header("acl/acl_op.h", includes=["acl/acl_base.h"], libraries=ACL_LIBRARIES)
acl_mdl = Header("acl/acl_mdl.h", includes=["acl/acl_base.h"], libraries=ACL_LIBRARIES)
Header("acl/acl_base.h", includes=["acl/acl_base_rt.h", "acl/acl_base_mdl.h", "acl/error_codes/rt_error_codes.h"])
acl_rt = Header(
    "acl/acl_rt.h", includes=["<stdbool.h>", "acl/acl_base.h", "acl/acl_rt_allocator.h"], libraries=ACL_LIBRARIES
)
Header("acl/acl.h", includes=["acl/acl_rt.h", "acl/acl_op.h", "acl/acl_mdl.h"])


def status_codes(*prefixes: str) -> dict[str, int]:
    return {c_name(name): code for name, code in Status.__members__.items() if name.startswith(prefixes)}


_RT_CODES = status_codes("RT_", "STREAM_CAPTURE_", "STREAM_TASK_", "SNAPSHOT_", "HOST_MEMORY_")
del _RT_CODES["ACL_ERROR_RT_FAILURE"]  # despite its name, a code of the acl layer
_ACL_CODES = {name: code for name, code in status_codes("").items() if name.startswith("ACL_ERROR_")}
rt_error_codes.macros("", {"ACL_RT_SUCCESS": 0} | _RT_CODES, "{}")
acl_base_rt.define("typedef int aclError;\n#define ACL_FUNC_VISIBILITY")
acl_base_rt.define(
    "\n".join(
        f"static const int {name} __attribute__((unused)) = {code};"
        for name, code in ({"ACL_SUCCESS": 0} | _ACL_CODES).items()
        if name not in _RT_CODES and "_RTC_" not in name  # no header has aclrtc's, so programs define their own
    )
)
acl_base_rt.handle(Context, "aclrtContext")
acl_base_rt.handle(Stream, "aclrtStream")
acl_base_rt.handle(Event, "aclrtEvent")

ErrorCode = Annotated[int, CType("aclError", "i")]  # a status as a plain result, not as a failure


def seconds(timeout_ms: int) -> float | None:
    """The time-out of a synchronization, where -1 means none."""
    if timeout_ms == 0 or timeout_ms < -1:
        raise AclError(Status.RT_PARAM_INVALID, f"`timeout` is {timeout_ms}, but must be -1 or positive")
    return None if timeout_ms == -1 else timeout_ms / 1000


def require(thread: Thread, feature: Feature, what: str) -> None:
    """Refuses what the chip itself lacks. Programs probe in this way, so it is no finding."""
    chip = thread.process.machine.chip
    if feature not in chip.features:
        raise AclError(Status.RT_FEATURE_NOT_SUPPORT, f"{chip.name} does not support {what}", rule=None)
