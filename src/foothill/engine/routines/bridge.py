"""The worker's end of engine/native/routines/routine.cpp."""

import ctypes
import functools
import json
import struct

import numpy as np

from foothill.engine.routines import arguments, kernel_call
from foothill.engine.routines.declarations import kernel
from foothill.engine.routines.kernel_call import Outcome
from foothill.errors import AclError, internal_error
from foothill.findings import rules
from foothill.formulas import Array

_REQUEST = struct.Struct("8Q")
_REPLY = struct.Struct("IIiI")
_ACCESS = struct.Struct("IiIII")

_replies: dict[int, ctypes.c_char_p] = {}  # each core's last one, by the address of its UB


class _Stack:
    read = staticmethod(ctypes.string_at)

    def write(self, address: int, data: bytes) -> None:
        ctypes.memmove(address, data, len(data))


def interpret(request: int) -> int:
    """Returns the address of the reply."""
    stack = _Stack()
    name, text, values, text_bytes, count, ub, ub_bytes, bits = _REQUEST.unpack(stack.read(request, _REQUEST.size))
    spelled: tuple[str, ...] = ()
    stops = False
    try:
        layout = arguments.layout_of(kernel, stack.read(text, text_bytes).decode())
        spelled = layout.arguments
        given = arguments.values_at(stack, values, count)
        outcome = kernel_call.run(layout, given, stack, _bytes_at(ub, ub_bytes), _bytes_at(bits, ub_bytes // 8))
    except Exception as error:
        outcome, stops = Outcome(complaint=error if isinstance(error, AclError) else internal_error(error)), True

    accesses = b"".join(
        _ACCESS.pack(tensor.place, tensor.argument, effect, size, starts.size) + starts.tobytes()
        for tensor, effect, size, starts in outcome.touched
    )
    words = ""
    if complaint := outcome.complaint:
        title = f"{ctypes.string_at(name).decode()}: {complaint.message}"
        words = json.dumps([(complaint.rule or rules.PARAM_RANGE).id, title, complaint.help, outcome.lenient, spelled])
    head = _REPLY.pack(len(outcome.touched), _REPLY.size + len(accesses), outcome.argument, stops)
    _replies[ub] = ctypes.c_char_p(head + accesses + words.encode())
    return ctypes.c_uint64.from_buffer(_replies[ub]).value


@functools.cache
def _bytes_at(address: int, size: int) -> Array:
    return np.ctypeslib.as_array((ctypes.c_uint8 * size).from_address(address))
