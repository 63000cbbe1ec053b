"""HCCL's settings and communicators."""

from foothill.abi.ctype import Out
from foothill.api.hccl_types import Setting, SettingValue, hccl_comm
from foothill.errors import AclError
from foothill.runtime.process import Process
from foothill.runtime.thread import Thread
from foothill.status import Status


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
