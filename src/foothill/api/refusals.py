"""Checks of arguments that many functions share."""

from foothill.errors import AclError
from foothill.runtime.thread import Thread
from foothill.status import Status


def positive(value: int, name: str, status: Status = Status.RT_PARAM_INVALID) -> int:
    if value == 0:
        raise AclError(status, f"`{name}` is 0")
    return value


def reserved(value: int | None, name: str, status: Status = Status.RT_PARAM_INVALID) -> None:
    if value:
        raise AclError(status, f"`{name}` is reserved and must be 0, but is {value:#x}")


def at_most(value: int, limit: int, name: str, status: Status = Status.RT_PARAM_INVALID) -> None:
    if value > limit:
        raise AclError(status, f"`{name}` is {value}, but may be at most {limit}")


def switch(value: int, name: str) -> bool:
    if value > 1:
        raise AclError(Status.RT_PARAM_INVALID, f"`{name}` is {value}, but must be 0 or 1")
    return bool(value)


def absent_on(thread: Thread, *families: str) -> None:
    """Answers as the chips that lack the function do. Programs probe for that, so it is no finding."""
    family = thread.process.machine.chip.family
    if family in families:
        raise AclError(Status.RT_FEATURE_NOT_SUPPORT, f"{family} does not have this function", rule=None)


def groups(starts: list[int], count: int, name: str) -> list[range]:
    """The items of a batch that each setting applies to, given the first of them."""
    ranges = [range(start, end) for start, end in zip(starts, [*starts[1:], count], strict=True)]
    if starts[0] != 0 or not all(ranges):
        raise AclError(Status.RT_PARAM_INVALID, f"`{name}` must start at 0, rise, and stay below {count}")
    return ranges
