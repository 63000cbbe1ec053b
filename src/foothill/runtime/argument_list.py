"""A kernel's arguments while a program puts them together, in a buffer of its own."""

from dataclasses import dataclass

from foothill.errors import AclError
from foothill.rounding import round_up
from foothill.runtime.binary import Function
from foothill.runtime.kernel import CoreFunction
from foothill.runtime.launch import POINTER_BYTES, HostArguments
from foothill.runtime.thread import Thread
from foothill.status import Status

MAX_PARAMETERS = 128
_SYSTEM_PARAMETERS = 8  # for which the runtime keeps room


def alignment_of(function: Function) -> int:
    return POINTER_BYTES if isinstance(function, CoreFunction) else 1


def parameter_limit(function: Function) -> int:
    """For a list in the program's own memory, which is no larger than its kernel needs."""
    return len(function.kernel.parameters) if isinstance(function, CoreFunction) else MAX_PARAMETERS


def buffer_bytes(function: Function, argument_bytes: int) -> int:
    spare_words = _SYSTEM_PARAMETERS + parameter_limit(function) if isinstance(function, CoreFunction) else 0
    return argument_bytes + spare_words * POINTER_BYTES


@dataclass
class Parameter:
    offset: int
    size: int
    is_placeholder: bool
    data_offset: int = 0


class ArgumentList:
    def __init__(self, thread: Thread, function: Function, buffer: int, capacity: int, limit: int) -> None:
        self._host = thread.process.host
        self._alignment = alignment_of(function)
        self._buffer, self._capacity, self._limit = buffer, capacity, limit
        self._size = 0
        self._finalized = self._changed = False
        self.parameters: list[Parameter] = []

    def append(self, source: int | None, size: int = POINTER_BYTES) -> None:
        """Adds the value at `source`, or else a placeholder."""
        self._refuse_if_finalized()
        if any(parameter.data_offset for parameter in self.parameters):
            message, help = "the data of a placeholder already follows the parameters", "append all parameters first"
            raise AclError(Status.RT_FEATURE_NOT_SUPPORT, message, help=help)
        if len(self.parameters) == self._limit:
            raise AclError(Status.RT_PARAM_INVALID, f"the handle has room for {self._limit} parameters")
        offset = self._room_for(size)
        self._host.write(self._buffer + offset, self._host.read(source, size) if source else bytes(size))
        self.parameters.append(Parameter(offset, size, source is None))
        self._size = offset + size

    def reserve_data(self, placeholder: Parameter, size: int) -> int:
        """Returns where the program is to write it."""
        if not placeholder.is_placeholder:
            raise AclError(Status.RT_PARAM_INVALID, "`paramHandle` is not a placeholder")
        self._refuse_if_finalized()
        placeholder.data_offset = self._room_for(size)
        self._size = placeholder.data_offset + size
        return self._buffer + placeholder.data_offset

    def update(self, parameter: Parameter, source: int, size: int) -> None:
        if parameter.is_placeholder:
            raise AclError(Status.RT_PARAM_INVALID, "`paramHandle` is a placeholder", help="write to its buffer")
        if size != parameter.size:
            raise AclError(Status.RT_PARAM_INVALID, f"`paramSize` is {size}, and the parameter has {parameter.size}")
        self._host.write(self._buffer + parameter.offset, self._host.read(source, size))
        self._changed = True

    def finalize(self) -> None:
        self._finalized, self._changed = True, False

    def snapshot(self, thread: Thread) -> HostArguments:
        if self._changed or not self._finalized:
            help = "call aclrtKernelArgsFinalize after the last append, and again after each update"
            raise AclError(Status.RT_PARAM_INVALID, "`argsHandle` is not finalized", help=help)
        if not self._size:
            raise AclError(Status.RT_PARAM_INVALID, "`argsHandle` has no parameters")
        placeholders = [(each.offset, each.data_offset) for each in self.parameters if each.is_placeholder]
        return HostArguments.read(thread, self._buffer, self._size, *placeholders)

    def _room_for(self, size: int) -> int:
        offset = round_up(self._size, self._alignment)
        if offset + size > self._capacity:
            message = f"the arguments would have {offset + size} bytes, and their buffer has {self._capacity}"
            raise AclError(Status.RT_PARAM_INVALID, message)
        return offset

    def _refuse_if_finalized(self) -> None:
        if self._finalized:
            help = "start again with aclrtKernelArgsInit, or change a value with aclrtKernelArgsParaUpdate"
            raise AclError(Status.RT_FEATURE_NOT_SUPPORT, "`argsHandle` is already finalized", help=help)
