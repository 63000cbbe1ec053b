"""HCCL's settings and communicators, and its groups of calls."""

import json
import re
import struct
from collections.abc import Hashable
from typing import Annotated

from foothill.abi.ctype import I32, U32, U64, Char, CType, In, Out, Ref
from foothill.api.hccl_types import (
    CAPABILITIES,
    CONFIG_MAGIC,
    NAME_BYTES,
    RESULTS,
    Config,
    RootInfo,
    Setting,
    SettingValue,
    hccl_comm,
    result_of,
)
from foothill.api.refusals import at_most, positive
from foothill.chips import MAX_DEVICES
from foothill.errors import AclError
from foothill.runtime import exchange
from foothill.runtime.communicator import Communicator, Group, Rendezvous
from foothill.runtime.environment import client_path, getenv
from foothill.runtime.meeting import Call
from foothill.runtime.process import Process
from foothill.runtime.stream import Stream
from foothill.runtime.thread import Thread
from foothill.status import Status

Result = Annotated[int, CType("HcclResult", "i")]  # as a plain value, not as a failure

_ROOT_INFO_MARK = b"foothill root info 1 "
_DEFAULT_CONNECT_SECONDS = 120
_MAX_TABLE_BYTES = 1 << 24


class Batch:
    """What a thread has asked for since HcclGroupStart. Outside a group, everything takes place at once."""

    def __init__(self, thread: Thread) -> None:
        self.depth = 0
        self.joining: list[tuple[Communicator, int]] = []  # each with its time-out
        self._thread = thread
        self._calls: list[tuple[Call, Stream]] = []

    def add(self, stream: Stream, *calls: Call) -> None:
        for call in calls:
            exchange.check_stream(call, stream)
        self._calls += [(call, stream) for call in calls]
        self.flush()

    def flush(self) -> None:
        if self.depth == 0:
            joining, calls, self.joining, self._calls = self.joining, self._calls, [], []
            for communicator, timeout in joining:
                communicator.await_peers(self._thread, timeout)
            exchange.submit(self._thread, calls)


@hccl_comm.function("HcclGroupStart")
def group_start(thread: Thread) -> None:
    thread.part(Batch).depth += 1


@hccl_comm.function("HcclGroupEnd")
def group_end(thread: Thread) -> None:
    batch = thread.part(Batch)
    if batch.depth == 0:
        raise AclError(Status.INVALID_PARAM, "this thread has no open group", help="call HcclGroupStart first")
    batch.depth -= 1
    batch.flush()


def check_rank(rank: int, size: int, name: str) -> None:
    if rank >= size:
        raise AclError(Status.INVALID_PARAM, f"`{name}` is {rank}, but the communicator has {size} ranks")


def _configured_name(thread: Thread, config: Ref[Config] | None) -> str:
    """Only the struct's start is read, since that of an older release is shorter."""
    if config is None:
        return ""
    host = thread.process.host
    _, magic, version = struct.unpack("QII", host.read(config.address, 16))
    if magic != CONFIG_MAGIC:
        raise AclError(Status.INVALID_PARAM, "`config` is not initialized", help="call HcclCommConfigInit on it first")
    name = host.read(config.address + Config.layout.fields["hcclCommName"][1], NAME_BYTES - 1) if version > 1 else b""
    return name.partition(b"\0")[0].decode(errors="surrogateescape")


def _join(
    thread: Thread, key: Hashable, size: int, rank: int, config: Ref[Config] | None, comm: Out[Communicator]
) -> None:
    check_rank(rank, size, "rank")
    if size > (devices := len(thread.process.machine.devices)):
        help = f"each rank needs a device of its own: run with `foothill run --devices {size}`"
        raise AclError(Status.INVALID_PARAM, f"there are {size} ranks, but the card has {devices} devices", help=help)
    timeout = getenv(thread, "HCCL_CONNECT_TIMEOUT") or str(_DEFAULT_CONNECT_SECONDS)
    if not re.fullmatch("[0-9]{1,9}", timeout):
        raise AclError(Status.INVALID_PARAM, f"HCCL_CONNECT_TIMEOUT is {timeout!r}, which is no number of seconds")
    communicator = thread.process.machine.part(Rendezvous).join(
        thread, key, size, rank, _configured_name(thread, config)
    )
    batch = thread.part(Batch)
    batch.joining.append((communicator, int(timeout)))
    batch.flush()
    comm.set(communicator)  # not after a failure: callers destroy whatever they find there


@hccl_comm.function("HcclGetRootInfo")
def get_root_info(thread: Thread, root_info: Out[RootInfo]) -> None:
    _ = thread.context
    root_info.set(RootInfo(internal=_ROOT_INFO_MARK + thread.process.machine.part(Rendezvous).new_name().encode()))


def _root_key(thread: Thread, root_info: In[RootInfo]) -> bytes:
    key = root_info.get().internal.rstrip(b"\0")
    if not key.startswith(_ROOT_INFO_MARK):
        help = "call HcclGetRootInfo on one rank, and pass all its bytes to the others"
        raise AclError(Status.INVALID_PARAM, "`rootInfo` does not come from HcclGetRootInfo", help=help)
    if thread.process.machine.part(Rendezvous).id.encode() not in key:
        help = "start all ranks under one `foothill run`"
        raise AclError(Status.INVALID_PARAM, "`rootInfo` comes from a process that has another card", help=help)
    return key


@hccl_comm.function("HcclCommInitRootInfo")
def init_from_root(thread: Thread, n_ranks: U32, root_info: In[RootInfo], rank: U32, comm: Out[Communicator]) -> None:
    _join(thread, _root_key(thread, root_info), n_ranks, rank, None, comm)


@hccl_comm.function("HcclCommInitRootInfoConfig")
def init_from_root_with_config(
    thread: Thread, n_ranks: U32, root_info: In[RootInfo], rank: U32, config: In[Config], comm: Out[Communicator]
) -> None:
    """Of the configuration, only the name has an effect."""
    _join(thread, _root_key(thread, root_info), n_ranks, rank, config, comm)


def _rank_table(thread: Thread, name: str) -> tuple[bytes, int]:
    """Its text, and the number of its ranks."""
    path = client_path(thread, name)
    try:
        if not path.is_file() or path.stat().st_size > _MAX_TABLE_BYTES:
            limit = f"{_MAX_TABLE_BYTES >> 20} MiB"
            raise AclError(Status.INVALID_FILE, f"the rank table {name!r} is not a file of at most {limit}")
        table = json.loads(text := path.read_bytes())
        entries = table.get("rank_list") or [each for server in table["server_list"] for each in server["device"]]
        ranks = sorted(int(each["rank_id"]) for each in entries)
    except OSError as error:
        raise AclError(Status.INVALID_FILE, f"cannot read the rank table {name!r}: {error.strerror}") from None
    except (ValueError, KeyError, TypeError, AttributeError, RecursionError, OverflowError):
        raise AclError(Status.INVALID_PARAM, f"{name!r} is not JSON that gives each device a `rank_id`") from None
    if ranks != list(range(len(ranks))):
        raise AclError(Status.INVALID_PARAM, f"the ranks in {name!r} do not count from 0 without a gap or a repeat")
    return text, len(ranks)


@hccl_comm.function("HcclCommInitClusterInfo")
def init_from_table(thread: Thread, cluster_info: str, rank: U32, comm: Out[Communicator]) -> None:
    """Of the rank table, only the ranks are read."""
    _join(thread, *_rank_table(thread, cluster_info), rank, None, comm)


@hccl_comm.function("HcclCommInitClusterInfoConfig")
def init_from_table_with_config(
    thread: Thread, cluster_info: str, rank: U32, config: Out[Config], comm: Out[Communicator]
) -> None:
    _join(thread, *_rank_table(thread, cluster_info), rank, config, comm)


@hccl_comm.function("HcclCommInitAll")
def init_all(thread: Thread, ndev: U32, devices: Out[I32], comms: Out[Communicator]) -> None:
    at_most(positive(ndev, "ndev"), MAX_DEVICES, "ndev")
    chosen = [thread.process.devices.device(each) for each in devices.take(ndev)]
    if len(set(chosen)) < ndev:
        raise AclError(Status.INVALID_PARAM, "`devices` names a device twice")
    group = Group(ndev, thread.process.machine.part(Rendezvous).new_name())
    comms.put([Communicator(thread, group, rank, device) for rank, device in enumerate(chosen)])


@hccl_comm.function("HcclCreateSubCommConfig")
def create_sub_communicator(
    thread: Thread,
    comm: Out[Communicator],
    rank_num: U32,
    rank_ids: Out[U32],
    sub_comm_id: U64,
    sub_comm_rank_id: U32,
    config: Out[Config],
    sub_comm: Out[Communicator],
) -> None:
    parent = comm.get()
    at_most(rank_num, parent.group.size, "rankNum")
    check_rank(sub_comm_rank_id, rank_num, "subCommRankId")
    ranks = tuple(rank_ids.take(rank_num))
    if len(set(ranks)) < rank_num or max(ranks) >= parent.group.size:
        raise AclError(Status.INVALID_PARAM, f"`rankIds` must be different ranks below {parent.group.size}")
    if ranks[sub_comm_rank_id] != parent.rank:
        message = f"`rankIds[subCommRankId]` is {ranks[sub_comm_rank_id]}, but the caller is rank {parent.rank}"
        raise AclError(Status.INVALID_PARAM, message)
    sub_comm.set(parent.split(thread, sub_comm_id, ranks, _configured_name(thread, config)))


@hccl_comm.function("HcclCommDestroy")
def destroy(thread: Thread, comm: Communicator) -> None:
    comm.destroy(thread.site)


@hccl_comm.function("HcclGetRankSize")
def get_rank_size(thread: Thread, comm: Communicator, rank_size: Out[U32]) -> None:
    rank_size.set(comm.group.size)


@hccl_comm.function("HcclGetRankId")
def get_rank_id(thread: Thread, comm: Communicator, rank: Out[U32]) -> None:
    rank.set(comm.rank)


@hccl_comm.function("HcclGetCommName")
def get_name(thread: Thread, comm: Communicator, comm_name: Out[Char]) -> None:
    comm_name.put_text(comm.name, NAME_BYTES)


@hccl_comm.function("HcclGetCommAsyncError")
def get_async_error(thread: Thread, comm: Communicator, async_error: Out[Result]) -> None:
    async_error.set(result_of(exchange.FAILED if comm.group.failure else Status.NONE)[0])


@hccl_comm.function("HcclGetErrorString")
def get_error_string(thread: Thread, code: Result) -> str:
    """The result's name."""
    return f"HCCL_{RESULTS[code]}" if code in range(len(RESULTS)) else "unknown error"


@hccl_comm.function("HcclGetCommConfigCapability")
def get_config_capability(thread: Thread) -> U32:
    return len(CAPABILITIES)


class _Settings:
    def __init__(self, process: Process) -> None:
        self.deterministic = 0


@hccl_comm.function("HcclSetConfig")
def set_config(thread: Thread, config: Setting, config_value: SettingValue) -> None:
    """The value is only kept: collectives are always deterministic."""
    if config is Setting.DETERMINISTIC:
        if config_value.value not in range(3):
            raise AclError(Status.INVALID_PARAM, f"`configValue` is {config_value.value}, but must be 0, 1 or 2")
        thread.process.part(_Settings).deterministic = config_value.value


@hccl_comm.function("HcclGetConfig")
def get_config(thread: Thread, config: Setting, config_value: Out[SettingValue]) -> None:
    kept = thread.process.part(_Settings).deterministic
    config_value.set(SettingValue(value=kept if config is Setting.DETERMINISTIC else 0))
