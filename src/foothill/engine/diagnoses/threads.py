"""SIMT threads: their races, their barriers and their limits."""

from enum import IntEnum

from foothill.engine.diagnoses.scene import Scene, diagnosis
from foothill.engine.hardware import Memory
from foothill.findings import rules
from foothill.findings.finding import Finding

_WARP_SIZE = 32


class _Touch(IntEnum):
    """As in native/simt/stamp.h."""

    READ = 0
    WRITE = 1
    FLAG = 2
    COMBINE = 3
    SIGNAL = 4

    @property
    def verb(self) -> str:
        return ("reads", "writes", "writes", "atomically updates", "signals through")[self]


def _thread(number: int, block: int) -> str:
    return f"thread {number}" + f" of block {block}" * (block >= 0)


def _bytes(memory: int, start: int, end: int) -> str:
    return f"UB bytes {start}..{end}" if memory == Memory.UB else f"bytes {start}..{end} of the allocation"


@diagnosis
def thread_race(
    scene: Scene,
    memory: int,
    start: int,
    end: int,
    thread: int,
    touch: int,
    other_thread: int,
    other_block: int,
    other_touch: int,
) -> Finding:
    own, others, other = _Touch(touch).verb, _Touch(other_touch).verb, _thread(other_thread, other_block)
    notes = []
    if scene.here == scene.there:
        help = "give each thread its own element, or combine their values with an atomic such as asc_atomic_add"
    elif other_block >= 0:
        help = "use two kernels; or follow the first access with asc_threadfence() and an atomic that the second sees"
    else:
        help = "put asc_syncthreads() between them"
        if thread // _WARP_SIZE == other_thread // _WARP_SIZE:
            notes.append("they are in one warp, but only a warp function, a fence or a barrier orders its lanes")
    return scene.finding(
        rules.THREAD_RACE,
        f"thread {thread} {own} {Memory(memory).name}, which {other} {others} with nothing to order the two",
        f"{own} {_bytes(memory, start, end)}",
        f"{other} {others} them",
        notes=tuple(notes),
        help=help,
    )


@diagnosis
def threads_store_alike(
    scene: Scene, memory: int, start: int, end: int, thread: int, other_thread: int, other_block: int, **_: int
) -> Finding:
    other = _thread(other_thread, other_block)
    return scene.finding(
        rules.THREAD_RACE,
        f"thread {thread} stores the same value to {Memory(memory).name} as {other}",
        f"writes {_bytes(memory, start, end)}",
        f"{other} writes them too",
        help="let one thread do it, or make the store volatile",
        lenient=True,
    )


@diagnosis
def barrier_missed(scene: Scene, waiting: int, threads: int, other_thread: int) -> Finding:
    return scene.finding(
        rules.DEADLOCK,
        f"only {waiting} of the block's {threads} threads reach {scene.call}",
        f"thread {other_thread} ends without coming here",
        help="guard the work with an `if`, instead of returning early or putting the barrier in a branch",
    )


@diagnosis
def barriers_differ(scene: Scene, other_thread: int) -> Finding:
    return scene.finding(
        rules.DEADLOCK,
        f"the threads of a block wait at different calls of {scene.call}",
        "some wait here",
        f"thread {other_thread} waits here",
        help="move the barrier out of the branches",
    )


@diagnosis
def endless_poll(scene: Scene, whole_kernel: int) -> Finding:
    if whole_kernel:
        title = "all threads that still run poll UB, and none is left to write there"
        return scene.finding(rules.DEADLOCK, title, "keeps polling")
    title = "threads poll UB for their own core, whose code after asc_vf_call Foothill runs only when they have ended"
    return scene.finding(rules.UNSUPPORTED, title, "keeps polling")


@diagnosis
def thread_count(scene: Scene, count: int, most: int) -> Finding:
    return scene.finding(rules.PARAM_RANGE, f"{scene.call} asks for {count} threads, and takes 1 to {most}")


@diagnosis
def bounds_exceeded(scene: Scene, count: int, most: int) -> Finding:
    title = f"a function for at most {most} threads is called with {count}"
    return scene.finding(rules.PARAM_RANGE, title, help=f"mark it __launch_bounds__({count}); the default is 1024")


@diagnosis
def warp_width(scene: Scene, width: int) -> Finding:
    title = f"{scene.call} has a width of {width}, which is no power of two up to {_WARP_SIZE}"
    return scene.finding(rules.PARAM_RANGE, title)


@diagnosis
def atomic_place(scene: Scene, in_ub: int) -> Finding:
    if in_ub:
        return scene.finding(rules.UNSUPPORTED_DTYPE, f"{scene.call} takes 64-bit types only in GM, and this is UB")
    return scene.finding(rules.BAD_ROUTE, f"{scene.call} works on GM and UB, and this is a local variable")


@diagnosis
def outside_threads(scene: Scene) -> Finding:
    help = "call it in a __simt_vf__ function, through asc_vf_call; or compile a SIMT kernel with --enable-simt"
    return scene.finding(rules.KERNEL_FAULT, f"{scene.call} is for SIMT threads, and none is running", help=help)


@diagnosis
def nested_threads(scene: Scene) -> Finding:
    return scene.finding(rules.KERNEL_FAULT, f"a SIMT thread calls {scene.call}, which only a SIMD kernel may")


@diagnosis
def never_written_updated(scene: Scene, memory: int) -> Finding:
    title = f"{scene.call} updates a value in {Memory(memory).name} that was never written"
    help = "clear it, and then call asc_syncthreads()" if memory == Memory.UB else "clear it with aclrtMemset first"
    return scene.finding(rules.UNINITIALIZED, title, "combines with whatever is there", help=help)
