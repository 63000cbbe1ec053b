"""Notifies, counting notifies, and waits for values in memory."""

import itertools
import operator
from collections.abc import Callable
from enum import IntEnum
from typing import Annotated

from foothill.abi.ctype import I32, U8, U32, U64, Address, Char, Out, Size, array
from foothill.abi.structs import Struct
from foothill.api.headers import acl_base_rt, acl_rt
from foothill.api.refusals import at_most, positive
from foothill.errors import AclError
from foothill.runtime.exports import Exports
from foothill.runtime.resource import Resource
from foothill.runtime.signals import AwaitSignal, AwaitValue, Change, Clear, Signal, WriteValue
from foothill.runtime.stream import Stream
from foothill.runtime.thread import Thread
from foothill.status import Status

_KEY_BYTES = 65
_NO_PID_CHECK = _WITH_PEER_ACCESS = 0x2
_COUNTING_ARCH = 3510
_U32, _U64 = 1 << 32, 1 << 64

acl_rt.macros("ACL_NOTIFY_", {"DEFAULT": 0, "DEVICE_USE_ONLY": 1})
acl_rt.macros("ACL_RT_NOTIFY_EXPORT_FLAG_", {"DEFAULT": 0, "DISABLE_PID_VALIDATION": _NO_PID_CHECK}, "{:#x}UL")
acl_rt.macros("ACL_RT_NOTIFY_IMPORT_FLAG_", {"DEFAULT": 0, "ENABLE_PEER_ACCESS": _WITH_PEER_ACCESS}, "{:#x}UL")
acl_rt.macros("ACL_STREAM_WAIT_VALUE_", {"GEQ": 0, "EQ": 1, "AND": 2, "NOR": 3})


class _Counter(Resource):
    _ids = itertools.count()

    def __init__(self, thread: Thread, original: "_Counter | None" = None) -> None:
        """One that is imported shares the counter of its `original`."""
        self.device = thread.context.device
        super().__init__(thread.process.handles, thread.site)
        self.id: int = original.id if original else next(self._ids)
        self.signal: Signal = original.signal if original else Signal()


class Notify(_Counter):
    noun = "notify"


class CountingNotify(_Counter):
    noun = "counting notify"


acl_base_rt.handle(Notify, "aclrtNotify")
acl_base_rt.handle(CountingNotify, "aclrtCntNotify")


@acl_rt.function("aclrtCreateNotify")
def create_notify(thread: Thread, notify: Out[Notify], flag: U64) -> None:
    at_most(flag, 1, "flag")
    notify.set(Notify(thread))


@acl_rt.function("aclrtDestroyNotify")
def destroy_notify(thread: Thread, notify: Notify) -> None:
    notify.destroy(thread.site)


@acl_rt.function("aclrtGetNotifyId")
def get_notify_id(thread: Thread, notify: Notify, notify_id: Out[U32]) -> None:
    notify_id.set(notify.id)


@acl_rt.function("aclrtRecordNotify")
def record_notify(thread: Thread, notify: Notify, stream: Stream | None) -> None:
    thread.stream(stream).submit(thread, Change(thread.site, notify.signal, lambda _: 1))


@acl_rt.function("aclrtWaitAndResetNotify")
def wait_and_reset_notify(thread: Thread, notify: Notify, stream: Stream | None, timeout: U32) -> None:
    """`timeout` is in seconds, and 0 means none."""
    wait = AwaitSignal(thread.site, notify.signal, bool, clears=True, timeout=timeout or None)
    thread.stream(stream).submit(thread, wait)


@acl_rt.function("aclrtNotifyBatchReset")
def notify_batch_reset(thread: Thread, notifies: Out[Notify], num: Size) -> None:
    positive(num, "num")
    for notify in notifies.take(num):
        notify.signal.clear()


@acl_rt.function("aclrtNotifyGetExportKey")
def notify_get_export_key(thread: Thread, notify: Notify, key: Out[Char], len: Size, flags: U64) -> None:
    if len < _KEY_BYTES or flags not in (0, _NO_PID_CHECK):
        raise AclError(Status.RT_PARAM_INVALID, f"`len` must be at least {_KEY_BYTES}, and `flags` 0 or 2")
    key.put_text(thread.process.machine.part(Exports).add(thread.process, notify, open_to_all=bool(flags)), len)


@acl_rt.function("aclrtNotifySetImportPid")
def notify_set_import_pid(thread: Thread, notify: Notify, pid: Out[I32], num: Size) -> None:
    thread.process.machine.part(Exports).admit(notify, pid.take(num))


@acl_rt.function("aclrtNotifyImportByKey")
def notify_import_by_key(thread: Thread, notify: Out[Notify], key: str, flags: U64) -> None:
    if flags not in (0, _WITH_PEER_ACCESS):
        raise AclError(Status.RT_PARAM_INVALID, f"`flags` is {flags}, but must be 0 or 2")
    notify.set(Notify(thread, thread.process.machine.part(Exports).find(thread.process, key, Notify)))


@acl_rt.enum("aclrtCntNotifyRecordMode", "ACL_RT_CNT_NOTIFY_RECORD_", invalid=Status.RT_PARAM_INVALID)
class RecordMode(IntEnum):
    SET_VALUE_MODE = 0
    ADD_MODE = 1
    BIT_OR_MODE = 2
    BIT_AND_MODE = 4


@acl_rt.enum("aclrtCntNotifyWaitMode", "ACL_RT_CNT_NOTIFY_WAIT_", invalid=Status.RT_PARAM_INVALID)
class WaitMode(IntEnum):
    LESS_MODE = 0
    EQUAL_MODE = 1
    BIGGER_MODE = 2
    BIGGER_OR_EQUAL_MODE = 3
    EQUAL_WITH_BITMASK_MODE = 4


@acl_rt.struct("aclrtCntNotifyRecordInfo")
class RecordInfo(Struct):
    mode: RecordMode
    value: U32


@acl_rt.struct("aclrtCntNotifyWaitInfo")
class WaitInfo(Struct):
    mode: WaitMode
    value: U32
    timeout: U32
    isClear: U8
    rsv: Annotated[list[int], array(U8, 3)]


# Each takes what is there, and then the caller's value.
_Binary = Callable[[int, int], int]
_RECORDS: dict[RecordMode, _Binary] = {
    RecordMode.SET_VALUE_MODE: lambda _, value: value,
    RecordMode.ADD_MODE: lambda count, value: (count + value) % _U32,
    RecordMode.BIT_OR_MODE: operator.or_,
    RecordMode.BIT_AND_MODE: operator.and_,
}
_WAITS: tuple[_Binary, ...] = operator.lt, operator.eq, operator.gt, operator.ge, lambda bits, mask: bits & mask == mask
_VALUE_WAITS: tuple[_Binary, ...] = (
    lambda there, value: (there - value) % _U64 < _U64 // 2,
    operator.eq,
    operator.and_,
    lambda there, value: there | value != _U64 - 1,
)


@acl_rt.function("aclrtCntNotifyCreate")
def counting_notify_create(thread: Thread, cnt_notify: Out[CountingNotify], flag: U64) -> None:
    chip = thread.process.machine.chip
    if chip.arch != _COUNTING_ARCH:
        help = "use aclrtCreateNotify, or run with an Ascend 950 as --chip"
        raise AclError(Status.RT_FEATURE_NOT_SUPPORT, f"{chip.name} has no counting notifies", help=help)
    at_most(flag, 0, "flag")
    cnt_notify.set(CountingNotify(thread))


@acl_rt.function("aclrtCntNotifyDestroy")
def counting_notify_destroy(thread: Thread, cnt_notify: CountingNotify) -> None:
    cnt_notify.destroy(thread.site)


@acl_rt.function("aclrtCntNotifyGetId")
def counting_notify_get_id(thread: Thread, cnt_notify: CountingNotify, notify_id: Out[U32]) -> None:
    notify_id.set(cnt_notify.id)


@acl_rt.function("aclrtCntNotifyRecord")
def counting_notify_record(
    thread: Thread, cnt_notify: CountingNotify, stream: Stream | None, info: Out[RecordInfo]
) -> None:
    given = info.get()
    change, value = _RECORDS[given.mode], given.value
    thread.stream(stream).submit(thread, Change(thread.site, cnt_notify.signal, lambda count: change(count, value)))


@acl_rt.function("aclrtCntNotifyWaitWithTimeout")
def counting_notify_wait(
    thread: Thread, cnt_notify: CountingNotify, stream: Stream | None, info: Out[WaitInfo]
) -> None:
    given = info.get()
    test, value, clears, timeout = _WAITS[given.mode], given.value, bool(given.isClear), given.timeout or None
    wait = AwaitSignal(thread.site, cnt_notify.signal, lambda count: test(count, value), clears=clears, timeout=timeout)
    thread.stream(stream).submit(thread, wait)


@acl_rt.function("aclrtCntNotifyReset")
def counting_notify_reset(thread: Thread, cnt_notify: CountingNotify, stream: Stream | None) -> None:
    thread.stream(stream).submit(thread, Clear(thread.site, cnt_notify.signal))


@acl_rt.function("aclrtValueWrite")
def value_write(thread: Thread, dev_addr: Address, value: U64, flag: U32, stream: Stream | None) -> None:
    at_most(flag, 0, "flag")
    thread.stream(stream).submit(thread, WriteValue(thread, dev_addr, value))


@acl_rt.function("aclrtValueWait")
def value_wait(thread: Thread, dev_addr: Address, value: U64, flag: U32, stream: Stream | None) -> None:
    at_most(flag, len(_VALUE_WAITS) - 1, "flag")
    thread.stream(stream).submit(thread, AwaitValue(thread, dev_addr, lambda there: _VALUE_WAITS[flag](there, value)))
