"""Subscriptions to the operators of an offline model. No such model runs here, so none ever delivers a record."""

from typing import Any, NoReturn

from foothill.abi.ctype import I8, I32, U32, U64, Address, Argument, Char, Const, Out, Ref, Size, ctype_of
from foothill.api import profiling_hooks
from foothill.api.profiler import Metrics, Profiler, acl_prof
from foothill.errors import AclError, unsupported
from foothill.runtime.process import Process
from foothill.runtime.resource import Resource
from foothill.runtime.thread import Thread
from foothill.status import Status

_RECORD_BYTES = 72
_FD = ctype_of(I32)


class _Models(set[int]):
    """A part of a process: the ids that a model's loader has told the profiler."""

    def __init__(self, process: Process) -> None:
        super().__init__()

    def require(self, model_id: int) -> None:
        if model_id not in self:
            raise AclError(Status.INVALID_MODEL_ID, f"no model has the id {model_id}")


class Subscription(Resource):
    noun = "subscription configuration"
    stale_status = Status.INVALID_PARAM

    def __init__(self, thread: Thread, fd: Ref[int], *, asks_for_data: bool) -> None:
        super().__init__(thread.process.handles, thread.site)
        self.fd = fd
        self.asks_for_data = asks_for_data


acl_prof.handle(Subscription, "aclprofSubscribeConfig", opaque_struct=True)
acl_prof.macros("ACL_PROF_MAX_OP_", {"NAME_LEN": 257, "TYPE_LEN": 65}, "{}")


@profiling_hooks.header.function("MsprofSetDeviceIdByGeModelIdx")
def add_model(thread: Thread, ge_model_idx: U32, device_id: U32) -> None:
    thread.process.part(_Models).add(ge_model_idx)


@profiling_hooks.header.function("MsprofUnsetDeviceIdByGeModelIdx")
def remove_model(thread: Thread, ge_model_idx: U32, device_id: U32) -> None:
    thread.process.part(_Models).discard(ge_model_idx)


@acl_prof.function("aclprofCreateSubscribeConfig")
def create_config(thread: Thread, time_info_switch: I8, aicore_metrics: Metrics, fd: Address) -> Subscription:
    if time_info_switch not in (0, 1):
        raise AclError(Status.INVALID_PARAM, f"`timeInfoSwitch` is {time_info_switch}, but must be 0 or 1")
    place: Ref[int] = Ref(_FD, fd, Argument(thread, "fd", Status.INVALID_PARAM))
    return Subscription(thread, place, asks_for_data=bool(time_info_switch) or aicore_metrics != Metrics.NONE)


@acl_prof.function("aclprofDestroySubscribeConfig")
def destroy_config(thread: Thread, prof_subscribe_config: Const[Subscription]) -> None:
    prof_subscribe_config.destroy(thread.site)


def _subscriptions(thread: Thread) -> dict[int, Ref[int]]:
    profiler = thread.process.part(Profiler)
    if profiler.initialized:
        raise AclError(Status.PROF_API_CONFLICT, "the profiler is initialized", help="call aclprofFinalize first")
    return profiler.subscriptions


@acl_prof.function("aclprofModelSubscribe")
def subscribe(thread: Thread, model_id: U32, prof_subscribe_config: Const[Subscription]) -> None:
    thread.process.part(_Models).require(model_id)
    subscriptions = _subscriptions(thread)
    if not prof_subscribe_config.asks_for_data:
        raise AclError(Status.INVALID_PARAM, "the configuration asks for neither times nor metrics")
    if model_id in subscriptions:
        raise AclError(Status.PROF_REPEAT_SUBSCRIBE, f"model {model_id} is already subscribed to")
    subscriptions[model_id] = prof_subscribe_config.fd


@acl_prof.function("aclprofModelUnSubscribe")
def unsubscribe(thread: Thread, model_id: U32) -> None:
    """The last subscription to use a file descriptor closes it, and sets it to -1."""
    thread.process.part(_Models).require(model_id)
    subscriptions = _subscriptions(thread)
    if (place := subscriptions.pop(model_id, None)) is None:
        raise AclError(Status.INVALID_MODEL_ID, f"model {model_id} is not subscribed to")
    fd = place.get()
    if fd >= 0 and all(other.get() != fd for other in subscriptions.values()):
        thread.invoke(thread.process.services.close, fd)
        place.set(-1)


@acl_prof.function("aclprofGetOpDescSize")
def record_size(thread: Thread, op_desc_size: Out[Size]) -> None:
    op_desc_size.set(_RECORD_BYTES)


def _refuse(thread: Thread, *arguments: object) -> NoReturn:
    raise unsupported("the records of an offline model's operators")


_RECORDS = {"opInfo": Const[Address], "opInfoLen": Size}
_RECORD = _RECORDS | {"index": U32}
_READERS: dict[str, tuple[dict[str, Any], Any]] = {  # the parameters, and the result unless it is a status
    "aclprofGetOpNum": (_RECORDS | {"opNumber": Out[U32]}, None),
    "aclprofGetOpTypeLen": (_RECORD | {"opTypeLen": Out[Size]}, None),
    "aclprofGetOpType": (_RECORD | {"opType": Out[Char], "opTypeLen": Size}, None),
    "aclprofGetOpNameLen": (_RECORD | {"opNameLen": Out[Size]}, None),
    "aclprofGetOpName": (_RECORD | {"opName": Out[Char], "opNameLen": Size}, None),
    "aclprofGetOpStart": (_RECORD, U64),
    "aclprofGetOpEnd": (_RECORD, U64),
    "aclprofGetOpDuration": (_RECORD, U64),
    "aclprofGetModelId": (_RECORD, Size),
}
for _name, (_hints, _result) in _READERS.items():
    _parameters = [(name, ctype_of(hint)) for name, hint in _hints.items()]
    acl_prof.add(_name, _parameters, _refuse, _result and ctype_of(_result), built=False)
