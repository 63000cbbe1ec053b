"""Bounds, alignment and capacity."""

from collections import Counter

from foothill.engine.diagnoses.scene import Scene, diagnosis, verb
from foothill.engine.hardware import Memory
from foothill.findings import rules
from foothill.findings.finding import Finding


@diagnosis
def misaligned(scene: Scene, memory: int, offset: int, alignment: int) -> Finding:
    place = "of its allocation" if memory == Memory.GM else f"of {Memory(memory).name}"
    return scene.finding(
        rules.MISALIGNED,
        f"{scene.operand('the address')} is not aligned to {alignment} bytes",
        f"starts at byte {offset} {place}, {offset % alignment} past a boundary",
        help=f"keep the offset to a multiple of {alignment} bytes",
    )


@diagnosis
def outside_memory(scene: Scene, memory: int, start: int, end: int, capacity: int, writes: int) -> Finding:
    name = Memory(memory).name
    label = f"{verb(writes)} {name} bytes {start}..{end}, of {capacity}"
    return scene.finding(rules.OUT_OF_BOUNDS, f"{scene.call} {verb(writes)} past the end of {name}", label)


@diagnosis
def reserved_memory(scene: Scene, memory: int, start: int, end: int, capacity: int, writes: int) -> Finding:
    return scene.finding(
        rules.OUT_OF_BOUNDS,
        f"{scene.call} {verb(writes)} the part of {Memory(memory).name} that the compiler keeps for itself",
        f"{verb(writes)} bytes {start}..{end}, and that part starts at {capacity}",
        notes=("a card lets it pass until a call spills registers there, or needs scratch space",),
        help="use less, or compile with --cce-disable-vf-stack-reserved-ubuf and --cce-disable-asc-reserved-ubuf",
        lenient=True,
    )


@diagnosis
def outside_buffer(scene: Scene, start: int, end: int, capacity: int, writes: int) -> Finding:
    return scene.finding(
        rules.OUT_OF_BOUNDS,
        f"{scene.call} {verb(writes)} {scene.operand()} outside its buffer",
        f"{verb(writes)} bytes {start}..{end}",
        f"each buffer has {capacity} bytes",
        help="InitBuffer takes bytes, while counts and offsets are in elements",
    )


@diagnosis
def no_memory(scene: Scene) -> Finding:
    help = "take it from AllocTensor, DeQue, TBuf::Get or a LocalMemAllocator first"
    return scene.finding(rules.OUT_OF_BOUNDS, f"{scene.operand()} has no memory in the core", help=help)


@diagnosis
def exhausted(scene: Scene, memory: int, needed: int, capacity: int, sizes: str) -> Finding:
    buffers = ", ".join(f"{count} x {size}" for size, count in Counter(sizes.split()).items())
    title = f"the buffers need {needed} bytes of {Memory(memory).name}, which has {capacity}"
    return scene.finding(rules.BUFFER_EXHAUSTED, title, "does not fit", notes=(f"buffers so far, in bytes: {buffers}",))
