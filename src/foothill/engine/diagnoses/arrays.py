"""Arrays in a core's memories, and pointers to them."""

from foothill.engine.diagnoses.scene import Scene, diagnosis, verb
from foothill.engine.hardware import ADDRESS_SPACES, Memory
from foothill.findings import rules
from foothill.findings.finding import Finding


@diagnosis
def outside_array(scene: Scene, name: str, start: int, end: int, capacity: int, writes: int, dynamic: int) -> Finding:
    by_launch = "pass the bytes that it needs in the launch, as in <<<blocks, bytes, stream>>>"
    return scene.finding(
        rules.OUT_OF_BOUNDS,
        f"{scene.call} {verb(writes)} outside the array `{name}`",
        f"{verb(writes)} bytes {start}..{end}",
        f"the launch gave it {capacity} bytes" if dynamic else f"it has {capacity} bytes",
        help=by_launch if dynamic else "check the index or the count against the array's size",
    )


@diagnosis
def ub_exhausted(scene: Scene, fixed: int, dynamic: int, capacity: int) -> Finding:
    title = f"the kernel's arrays need {fixed + dynamic} bytes of UB, which has {capacity}"
    note = f"those with a size take {fixed} bytes, and the launch asks for {dynamic} more"
    return scene.finding(rules.BUFFER_EXHAUSTED, title, "this is one of them", notes=(note,) * (dynamic > 0))


@diagnosis
def pool_over_array(scene: Scene, memory: int, name: str) -> Finding:
    place = Memory(memory).name
    return scene.finding(
        rules.QUEUE_MISUSE,
        f"{scene.call} hands out bytes of {place} that the array `{name}` holds",
        f"counts from the start of {place}",
        "and so do the arrays",
        help=f"take all of a kernel's {place} either as arrays, or from a TPipe or an allocator",
    )


@diagnosis
def pointer_elsewhere(scene: Scene, memory: int, wanted: int, on_stack: int) -> Finding:
    actual = "the stack" if on_stack else Memory(memory).name
    title = f"{scene.call} needs {scene.operand('a pointer')} in {Memory(wanted).name}, but it points into {actual}"
    return scene.finding(rules.BAD_ROUTE, title, help=f"pass memory that is declared {ADDRESS_SPACES[Memory(wanted)]}")
