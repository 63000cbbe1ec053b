"""Races and flags between the pipes of one core."""

from foothill.engine import hardware
from foothill.engine.diagnoses.scene import Scene, diagnosis, event_name, verb
from foothill.engine.hardware import Memory, Pipe
from foothill.findings import rules
from foothill.findings.finding import Finding


@diagnosis
def race(
    scene: Scene, memory: int, start: int, end: int, pipe: int, writes: int, other_pipe: int, other_writes: int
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
        f"{second} {verb(writes)} {subject} while {earlier} may still be {doing} it",
        f"{second} {verb(writes)} them",
        f"{first} {verb(other_writes)} {place} bytes {start}..{end}",
        help=help,
    )


@diagnosis
def set_twice(scene: Scene, source: int, destination: int, id: int) -> Finding:
    title = f"flag {id} of {event_name(source, destination)} is set again before anything waited for it"
    return scene.finding(rules.UNPAIRED_FLAG, title, "set again", "set here first")


@diagnosis
def left_set(scene: Scene, source: int, destination: int, id: int) -> Finding:
    title = f"flag {id} of {event_name(source, destination)} is still set when the kernel ends"
    return scene.finding(rules.UNPAIRED_FLAG, title, "nothing waits for this, so the next kernel finds it set")


@diagnosis
def never_set(scene: Scene, source: int, destination: int, id: int) -> Finding:
    event = event_name(source, destination)
    title = f"{Pipe(destination).name} waits for flag {id} of {event}, which nothing has set"
    return scene.finding(rules.DEADLOCK, title, "waits for ever", help=f"call SetFlag<HardEvent::{event}>({id}) first")


@diagnosis
def circular_wait(scene: Scene, source: int, destination: int, id: int) -> Finding:
    title = (
        f"{Pipe(destination).name} waits for flag {id} of {event_name(source, destination)}, which needs it to go on"
    )
    help = "set the flag once before the first wait, such as ahead of the loop"
    return scene.finding(rules.DEADLOCK, title, "waits for ever", "would set it, but only after that wait", help=help)


@diagnosis
def wait_before_set(scene: Scene, source: int, destination: int, id: int) -> Finding:
    title = "Foothill does not support a WaitFlag that is issued before its SetFlag"
    return scene.finding(rules.UNSUPPORTED, title, "waits here", "set here", help="issue the SetFlag first")


@diagnosis
def scalar_barrier(scene: Scene) -> Finding:
    return scene.finding(rules.PARAM_RANGE, "PipeBarrier does not take PIPE_S", help="remove it; the hardware orders S")
