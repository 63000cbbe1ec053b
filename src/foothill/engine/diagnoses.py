"""Puts the engine's problems into words. Each function here is named after the kind that it explains."""

import signal
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from foothill.engine import hardware
from foothill.engine.hardware import Memory, Pipe
from foothill.engine.instructions import INSTRUCTIONS
from foothill.engine.problem import Origin, Problem
from foothill.findings import rules
from foothill.findings.finding import Finding, Label
from foothill.findings.location import Location
from foothill.findings.site import Frame, Site, locate


def site_of(origin: Origin, image: str) -> Site:
    return Site((Frame(image, origin.address - 1),) if origin.address else (), origin.name)


def diagnose(problem: Problem, image: str) -> Finding:
    here, there = (locate(site_of(origin, image)) for origin in (problem.origin, problem.other))
    return _DIAGNOSES[problem.kind](_Scene(problem.origin, problem.other, here, there), **problem.facts)


@dataclass(frozen=True)
class _Scene:
    origin: Origin
    other: Origin
    here: Location
    there: Location

    @property
    def call(self) -> str:
        return self.origin.name or "the kernel"

    def operand(self, fallback: str = "a tensor") -> str:
        return self.here.name(self.origin.argument, fallback)

    def finding(self, rule: rules.Rule, title: str, label: str = "", other: str = "", **more: Any) -> Finding:
        related = (Label(self.there, other),) if other and self.other.address else ()
        return Finding(rule, title, Label(self.here, label), related, **more)


_DIAGNOSES: dict[str, Callable[..., Finding]] = {}


def _diagnosis(function: Callable[..., Finding]) -> Callable[..., Finding]:
    return _DIAGNOSES.setdefault(function.__name__, function)


def _verb(writes: int) -> str:
    return "writes" if writes else "reads"


def _event(source: int, destination: int) -> str:
    return f"{Pipe(source).name}_{Pipe(destination).name}"


# Ordering


@_diagnosis
def race(
    scene: _Scene, memory: int, start: int, end: int, pipe: int, writes: int, other_pipe: int, other_writes: int
) -> Finding:
    second, first, place = Pipe(pipe).name, Pipe(other_pipe).name, Memory(memory).name
    subject = scene.operand(scene.there.name(scene.other.argument, place))
    earlier = f"an earlier {first} instruction" if pipe == other_pipe else first
    if pipe == other_pipe:
        help = f"put PipeBarrier<PIPE_{first}>() between them"
    elif f"{first}_{second}" not in hardware.HARD_EVENTS:
        help = "put PipeBarrier<PIPE_ALL>() between them"
    else:
        queued = memory != Memory.GM and Pipe.S not in (pipe, other_pipe)
        help = f"put SetFlag and WaitFlag<HardEvent::{first}_{second}> between them"
        help += f", or pass {subject if subject != place else 'the tensor'} through a TQue" * queued
    doing = "writing" if other_writes else "reading"
    return scene.finding(
        rules.PIPE_RACE,
        f"{second} {_verb(writes)} {subject} while {earlier} may still be {doing} it",
        f"{second} {_verb(writes)} them",
        f"{first} {_verb(other_writes)} {place} bytes {start}..{end}",
        help=help,
    )


@_diagnosis
def set_twice(scene: _Scene, source: int, destination: int, id: int) -> Finding:
    title = f"flag {id} of {_event(source, destination)} is set again before anything waited for it"
    return scene.finding(rules.UNPAIRED_FLAG, title, "set again", "set here first")


@_diagnosis
def left_set(scene: _Scene, source: int, destination: int, id: int) -> Finding:
    title = f"flag {id} of {_event(source, destination)} is still set when the kernel ends"
    return scene.finding(rules.UNPAIRED_FLAG, title, "nothing waits for this, so the next kernel finds it set")


@_diagnosis
def never_set(scene: _Scene, source: int, destination: int, id: int) -> Finding:
    event = _event(source, destination)
    title = f"{Pipe(destination).name} waits for flag {id} of {event}, which nothing has set"
    return scene.finding(rules.DEADLOCK, title, "waits for ever", help=f"call SetFlag<HardEvent::{event}>({id}) first")


@_diagnosis
def circular_wait(scene: _Scene, source: int, destination: int, id: int) -> Finding:
    title = f"{Pipe(destination).name} waits for flag {id} of {_event(source, destination)}, which needs it to go on"
    help = "set the flag once before the first wait, such as ahead of the loop"
    return scene.finding(rules.DEADLOCK, title, "waits for ever", "would set it, but only after that wait", help=help)


@_diagnosis
def wait_before_set(scene: _Scene, source: int, destination: int, id: int) -> Finding:
    title = "Foothill does not support a WaitFlag that is issued before its SetFlag"
    return scene.finding(rules.UNSUPPORTED, title, "waits here", "set here", help="issue the SetFlag first")


@_diagnosis
def scalar_barrier(scene: _Scene) -> Finding:
    return scene.finding(rules.PARAM_RANGE, "PipeBarrier does not take PIPE_S", help="remove it; the hardware orders S")


# Addresses


@_diagnosis
def misaligned(scene: _Scene, memory: int, offset: int, alignment: int) -> Finding:
    place = "of its allocation" if memory == Memory.GM else f"of {Memory(memory).name}"
    return scene.finding(
        rules.MISALIGNED,
        f"{scene.operand('the address')} is not aligned to {alignment} bytes",
        f"starts at byte {offset} {place}, {offset % alignment} past a boundary",
        help=f"keep the offset to a multiple of {alignment} bytes",
    )


@_diagnosis
def outside_memory(scene: _Scene, memory: int, start: int, end: int, capacity: int, writes: int) -> Finding:
    name = Memory(memory).name
    label = f"{_verb(writes)} {name} bytes {start}..{end}, of {capacity}"
    return scene.finding(rules.OUT_OF_BOUNDS, f"{scene.call} {_verb(writes)} past the end of {name}", label)


@_diagnosis
def outside_buffer(scene: _Scene, start: int, end: int, capacity: int, writes: int) -> Finding:
    return scene.finding(
        rules.OUT_OF_BOUNDS,
        f"{scene.call} {_verb(writes)} {scene.operand()} outside its buffer",
        f"{_verb(writes)} bytes {start}..{end}",
        f"each buffer has {capacity} bytes",
        help="InitBuffer takes bytes, while counts and offsets are in elements",
    )


@_diagnosis
def no_memory(scene: _Scene) -> Finding:
    help = "take it from AllocTensor, DeQue, TBuf::Get or a LocalMemAllocator first"
    return scene.finding(rules.OUT_OF_BOUNDS, f"{scene.operand()} has no memory in the core", help=help)


@_diagnosis
def exhausted(scene: _Scene, memory: int, needed: int, capacity: int, sizes: str) -> Finding:
    buffers = ", ".join(f"{count} x {size}" for size, count in Counter(sizes.split()).items())
    title = f"the buffers need {needed} bytes of {Memory(memory).name}, which has {capacity}"
    return scene.finding(rules.BUFFER_EXHAUSTED, title, "does not fit", notes=(f"buffers so far, in bytes: {buffers}",))


# Routes, types and parameters


@_diagnosis
def no_route(scene: _Scene, source: int, destination: int) -> Finding:
    title = f"{scene.call} cannot copy from {Memory(source).name} to {Memory(destination).name}"
    return scene.finding(rules.BAD_ROUTE, title)


@_diagnosis
def route_not_built(scene: _Scene, source: int, destination: int) -> Finding:
    title = f"Foothill does not support {scene.call} from {Memory(source).name} to {Memory(destination).name}"
    return scene.finding(rules.UNSUPPORTED, title)


@_diagnosis
def vector_route(scene: _Scene, memory: int) -> Finding:
    title = f"{scene.operand()} is in {Memory(memory).name}, and {scene.call} works on UB only"
    return scene.finding(rules.BAD_ROUTE, title)


@_diagnosis
def scalar_route(scene: _Scene, memory: int) -> Finding:
    return scene.finding(rules.BAD_ROUTE, f"the scalar unit reaches GM and UB, but not {Memory(memory).name}")


@_diagnosis
def wrong_type(scene: _Scene, opcode: int, type: int) -> Finding:
    name = hardware.TYPES[type - 1] if type else "this type"
    types = next(row.types for row in INSTRUCTIONS if row.opcode == opcode)
    return scene.finding(rules.UNSUPPORTED_DTYPE, f"{scene.call} does not take {name}", help=f"use {', '.join(types)}")


@_diagnosis
def out_of_range(scene: _Scene, field: str, value: int, least: int, most: int) -> Finding:
    allowed = f"from {least} to {most}" if least < most else str(least)
    title = f"{scene.call}: {field} is {value}, but must be {allowed}"
    return scene.finding(rules.PARAM_RANGE, title, help=f"keep {field} {allowed if least < most else f'at {least}'}")


@_diagnosis
def indivisible(scene: _Scene, field: str, value: int, divisor: int) -> Finding:
    title = f"{scene.call}: {field} is {value}, which is no multiple of {divisor}"
    return scene.finding(rules.PARAM_RANGE, title, help=f"{field} counts bytes: multiply by the size of an element")


@_diagnosis
def nothing_to_do(scene: _Scene, field: str) -> Finding:
    return scene.finding(rules.NO_OP, f"{scene.call} does nothing, since {field} is 0")


@_diagnosis
def truncated(scene: _Scene, count: int, bytes: int, moved: int) -> Finding:
    title = f"DataCopy moves {moved} of the {bytes} bytes that were asked for"
    return scene.finding(rules.COPY_TRUNCATED, title, f"{count} elements are no multiple of 32 bytes")


# Queues


@_diagnosis
def no_init_buffer(scene: _Scene) -> Finding:
    title = f"{scene.call} uses a queue or TBuf that has no buffers"
    return scene.finding(rules.QUEUE_MISUSE, title, help="call TPipe::InitBuffer for it, and keep that TPipe alive")


@_diagnosis
def foreign_tensor(scene: _Scene) -> Finding:
    return scene.finding(rules.QUEUE_MISUSE, f"{scene.operand('the tensor')} did not come from a queue")


@_diagnosis
def not_held(scene: _Scene, queued: int) -> Finding:
    state = "still in its queue" if queued else "already free"
    title = f"{scene.call}: {scene.operand('the tensor')} is {state}"
    return scene.finding(rules.QUEUE_MISUSE, title, other="queued here" if queued else "freed here")


@_diagnosis
def no_free_buffer(scene: _Scene, buffers: int) -> Finding:
    return scene.finding(
        rules.QUEUE_MISUSE,
        f"AllocTensor finds no free buffer: the queue has {buffers}",
        "a card spins here for ever",
        "this one was never freed",
        help="call FreeTensor when a tensor has been used, or give InitBuffer more buffers",
    )


@_diagnosis
def queue_full(scene: _Scene, depth: int) -> Finding:
    help = "call DeQue first, or raise the depth in TQue<position, depth>"
    title = f"EnQue finds the queue full: its depth is {depth}"
    return scene.finding(rules.QUEUE_MISUSE, title, other="still in the queue", help=help)


@_diagnosis
def queue_empty(scene: _Scene) -> Finding:
    return scene.finding(rules.QUEUE_MISUSE, "DeQue finds the queue empty", help="call EnQue first")


@_diagnosis
def no_event_id(scene: _Scene, source: int, destination: int) -> Finding:
    title = f"all 8 event ids of {_event(source, destination)} are in use"
    help = "release ids that you took; each queued or freed buffer also holds one until it is used again"
    return scene.finding(rules.QUEUE_MISUSE, title, help=help)


# Faults


@_diagnosis
def trap(scene: _Scene, assertion: str) -> Finding:
    return scene.finding(rules.KERNEL_FAULT, f"the assertion `{assertion}` fails" if assertion else "the kernel traps")


@_diagnosis
def crash(scene: _Scene, stack_overflow: int, signal_number: int) -> Finding:
    if stack_overflow:
        help = "keep large arrays in UB or GM, and avoid deep recursion"
        return scene.finding(rules.KERNEL_FAULT, "the kernel overflows its stack", help=help)
    cause = "an integer division by zero" if signal_number == signal.SIGFPE else signal.strsignal(signal_number)
    return scene.finding(rules.KERNEL_FAULT, f"the kernel crashes: {cause}")
