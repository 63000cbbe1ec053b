"""Runs a kernel's call of a high-level function on the core's UB."""

import itertools
import struct
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from foothill.engine import hardware
from foothill.engine.hardware import TYPE_NAMES
from foothill.engine.routines import arguments
from foothill.engine.routines.arguments import Layout, Memory, Value
from foothill.engine.routines.refusals import refusal
from foothill.engine.routines.tensors import BLOCK_BYTES, Access, Effect, Journal, Tensor, Unreachable
from foothill.errors import AclError
from foothill.findings import rules
from foothill.formulas import Array

_TENSOR = struct.Struct("QIBxxxIB")
# For never-written bytes. Elements made of these are NaN or -1, large, and large and negative.
_STAND_INS = (0xFF, 0x71, 0xE2)
_MAX_REACH = 2**32 - 1


class Runs(NamedTuple):
    tensor: Tensor
    effect: Effect
    size: int
    starts: Array


@dataclass
class Outcome:
    touched: list[Runs] = field(default_factory=list)
    complaint: AclError | None = None
    argument: int = -1
    lenient: bool = False


def run(layout: Layout, values: list[Value], stack: Memory, ub: Array, written_bits: Array) -> Outcome:
    """Raises AclError if the function refuses."""

    def attempt(journal: Journal) -> object:
        def tensor(place: int, data: bytes) -> Tensor:
            address, _, memory, size, type = _TENSOR.unpack_from(data)
            argument = place if place < len(layout.arguments) else -1
            usable = memory == hardware.Memory.UB and address % BLOCK_BYTES == 0
            made = Tensor(journal, layout.names[place], place, argument, TYPE_NAMES[type], address, size, usable)
            journal.tensors.append(made)
            return made

        with np.errstate(all="ignore"):
            return layout.routine.function(**arguments.decode(layout, values, stack, tensor))

    journal = Journal(ub)
    try:
        returned = attempt(journal)
    except Unreachable:
        last = journal.accesses[-1]
        reach = min(last.hull.stop - last.tensor.address, _MAX_REACH)
        return Outcome([Runs(last.tensor, last.effect, reach, np.zeros(1, np.uint32))])
    arguments.store(layout, values, stack, returned)

    reads = [access for access in journal.accesses if access.effect is Effect.READ]
    writes = [access for access in journal.accesses if access.values is not None]
    temporaries = [access for access in journal.accesses if access.effect is Effect.UNDEFINE]
    outcome = Outcome([Runs(each.tensor, each.effect, *each.runs()) for each in (*reads, *temporaries, *writes)])
    if (unwritten := _never_written(reads, written_bits)) is not None:
        others = [Journal(np.where(unwritten, np.uint8(byte), ub)) for byte in _STAND_INS]
        for other in others:
            try:
                attempt(other)
            except (AclError, Unreachable):  # it took a stand-in for an index or a count
                other.accesses.clear()
        outcome.touched += _differences(writes, others)
    for access in writes:
        access.view(ub)[...] = access.values
    _judge(journal, outcome)
    return outcome


def _never_written(reads: list[Access], bits: Array) -> Array | None:
    """Marks those bytes of UB, if any of them is read."""
    covers = (bits[hull.start // 8 : (hull.stop + 7) // 8].tobytes() for hull in (each.hull for each in reads))
    if all(cover.count(0xFF) == len(cover) for cover in covers):
        return None
    marks = np.unpackbits(~bits, bitorder="little").view(bool)
    return marks if any(access.any_in(marks) for access in reads) else None


def _differences(writes: list[Access], others: list[Journal]) -> Iterator[Runs]:
    """The results that depend on never-written bytes: those that change when such bytes do."""
    alternatives = [[access.values for access in other.accesses if access.values is not None] for other in others]
    for number, access in enumerate(writes):
        assert access.values is not None
        item = access.tensor.dtype.itemsize
        changed = np.zeros(access.shape, bool)
        for results in alternatives:
            if number < len(results) and results[number].shape == access.shape:
                changed |= results[number].view(f"u{item}") != access.values.view(f"u{item}")
            else:
                changed[...] = True
        if changed.any():
            starts = access.offset + np.argwhere(changed) @ np.array(access.strides, np.int64)
            yield Runs(access.tensor, Effect.FORGET, item, starts.astype(np.uint32))


def _judge(journal: Journal, outcome: Outcome) -> None:
    if journal.complaint:
        outcome.complaint, outcome.argument = journal.complaint
        return
    for first, second, may_coincide in journal.separate:
        coincide = first.address == second.address
        if not (coincide and may_coincide) and _overlap(first, second, outcome.touched):
            help = "give each bytes of its own" if first.argument >= 0 else "pass a temporary buffer, or use a TPipe"
            outcome.complaint = refusal(f"{first.role} overlaps {second.role}", help, rules.OPERAND_OVERLAP)
            # The documentation forbids working in place, but on a card that often does no harm.
            outcome.argument, outcome.lenient = first.argument, coincide and first.name != "tmp"
            if not outcome.lenient:
                return


def _overlap(first: Tensor, second: Tensor, touched: list[Runs]) -> bool:
    ours = [runs for runs in touched if runs.tensor.place == first.place and runs.effect is not Effect.FORGET]
    theirs = [runs for runs in touched if runs.tensor.place == second.place and runs.effect is not Effect.FORGET]
    for one, other in itertools.product(ours, theirs):
        shift = first.address - second.address
        start, end = int(one.starts[0]) + shift, int(one.starts[-1]) + shift + one.size
        if start < int(other.starts[-1]) + other.size and int(other.starts[0]) < end:
            starts, others = one.starts.astype(np.int64) + shift, other.starts.astype(np.int64)
            if (others.searchsorted(starts - other.size, "right") < others.searchsorted(starts + one.size)).any():
                return True
    return False
