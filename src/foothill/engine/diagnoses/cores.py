"""Races and waits between cores, and the data cache."""

from enum import IntEnum

from foothill.engine.diagnoses.scene import Scene, diagnosis, verb
from foothill.engine.hardware import Memory, Pipe
from foothill.findings import rules
from foothill.findings.finding import Finding

_FENCE = "DataSyncBarrier<MemDsbT::DDR>()"
_CLEAN = "DataCacheCleanAndInvalid"


class _Access(IntEnum):
    """The first of the kinds in native/between/traffic.h."""

    READ = 0
    WRITE = 1
    ATOMIC = 2

    @property
    def verb(self) -> str:
        return ("reads", "writes", "atomically updates")[self]


def _core(on_cube: int, number: int) -> str:
    return f"{'cube ' * on_cube}core {number}"


def _bytes(memory: int, start: int, end: int) -> str:
    return f"bytes {start}..{end} of {'the allocation' if memory == Memory.GM else Memory(memory).name}"


@diagnosis
def core_race(
    scene: Scene,
    start: int,
    end: int,
    access: int,
    other_access: int,
    scalar: int,
    other_on_cube: int,
    other_core: int,
    memory: int,
) -> Finding:
    own, others, other = _Access(access), _Access(other_access), _core(other_on_cube, other_core)
    if memory != Memory.GM:
        help = "put a CrossCoreSetFlag on the first one's pipe, and a CrossCoreWaitFlag before the second"
    elif scene.origin.address == scene.other.address and own is others:
        help = "give each core its own part, with an offset from GetBlockIdx(); to add the parts up, use SetAtomicAdd"
    elif scene.origin.is_served != scene.other.is_served:
        help = "wait for Matmul's results, as with WaitIterateAll; its inputs from other cores need SyncAll() before it"
    else:
        help = "put SyncAll() between them, or a CrossCoreSetFlag on the first one's pipe and a CrossCoreWaitFlag"
        help += f"; a polled flag needs {_FENCE} before it" * scalar
    operand = scene.operand(Memory(memory).name)
    return scene.finding(
        rules.CORE_RACE,
        f"{scene.call} {own.verb} {operand}, which {other} {others.verb} with nothing to order the two",
        f"{own.verb} {_bytes(memory, start, end)}",
        f"{other} {others.verb} them",
        help=help,
    )


@diagnosis
def same_store(
    scene: Scene, memory: int, start: int, end: int, other_on_cube: int, other_core: int, **_: int
) -> Finding:
    other = _core(other_on_cube, other_core)
    return scene.finding(
        rules.CORE_RACE,
        f"{scene.call} stores the same values to {scene.operand(Memory(memory).name)} as {other}",
        f"writes {_bytes(memory, start, end)}",
        f"{other} writes them too",
        help="let one core do it, or give each its own part, with an offset from GetBlockIdx()",
        lenient=True,
    )


@diagnosis
def flag_overtakes(scene: Scene) -> Finding:
    return scene.finding(
        rules.CORE_RACE,
        "a flag may reach GM before the value that was stored ahead of it",
        "another core polls this",
        "and then reads this",
        help=f"put {_FENCE} between them",
        lenient=True,  # the other core may be polling for both
    )


@diagnosis
def never_cleaned(scene: Scene, other_on_cube: int, other_core: int, **_: int) -> Finding:
    other = _core(other_on_cube, other_core)
    return scene.finding(
        rules.STALE_CACHE,
        f"{scene.call} reads a value that may still be in the data cache of {other}",
        "may get the old value",
        f"{other} writes it as a scalar",
        help=f"call {_CLEAN} after the write and before the signal, or use WriteGmByPassDCache",
    )


@diagnosis
def never_invalidated(scene: Scene, other_on_cube: int, other_core: int, **_: int) -> Finding:
    other = _core(other_on_cube, other_core)
    return scene.finding(
        rules.STALE_CACHE,
        f"{scene.call} reads a line that the data cache may have fetched before {other} wrote to it",
        "may get the old value",
        f"{other} writes it",
        help=f"call {_CLEAN} after the wait and before the read, or use ReadGmByPassDCache",
    )


@diagnosis
def shared_line(scene: Scene, start: int, end: int, other_on_cube: int, other_core: int, **_: int) -> Finding:
    other = _core(other_on_cube, other_core)
    return scene.finding(
        rules.STALE_CACHE,
        f"a scalar write shares its cache line with what {other} writes, which can get lost",
        "the cache writes all 64 bytes back",
        f"{other} writes bytes {start}..{end} of the allocation",
        help="keep each core's scalars 64 bytes apart, or use WriteGmByPassDCache or DataCopyPad",
    )


@diagnosis
def copy_past_cache(scene: Scene, writes: int) -> Finding:
    return scene.finding(
        rules.STALE_CACHE,
        f"{scene.call} {verb(writes)} {scene.operand('GM')} while a scalar write to it may still be in the data cache",
        "the cache may overwrite this later" if writes else "may get the old value",
        "written as a scalar",
        help=f"call {_CLEAN} between them",
    )


@diagnosis
def cached_before_copy(scene: Scene, writes: int) -> Finding:
    return scene.finding(
        rules.STALE_CACHE,
        f"{scene.call} {verb(writes)} a line that the data cache fetched before a copy wrote to it",
        "may bring the line's old values back" if writes else "may get the old value",
        "writes to GM, past the cache",
        help=f"call {_CLEAN} between them",
    )


@diagnosis
def cores_deadlocked(scene: Scene, flag: int, ended: int, cores: int, blocks: int, at_once: int) -> Finding:
    subject = f"flag {flag}, which no core will set" if flag >= 0 else "other cores, which will never come"
    notes = [f"{ended} of the {cores} cores have ended, and all others wait" if ended else f"all {cores} cores wait"]
    help = "make every core that takes part reach the matching call, and as often; a workspace must start as zeros"
    if scene.call == "REGIST_MATMUL_OBJ":
        help = "let every vector core reach REGIST_MATMUL_OBJ; one without work may return after it"
    elif scene.call == "IterateAll":
        help = "if a matrix has IBSHARE, call it as often on both vector cores; fakeMsg makes a call without work"
    if blocks > at_once:
        notes.append(f"the launch has {blocks} blocks, and the chip runs {at_once} at a time")
        help = f"launch at most {at_once} blocks if they wait for each other"
    title = f"{scene.call} waits for {subject}"
    return scene.finding(rules.DEADLOCK, title, "waits for ever", notes=tuple(notes), help=help)


@diagnosis
def cross_flag_left(scene: Scene, id: int, delivered: int) -> Finding:
    return scene.finding(
        rules.UNPAIRED_FLAG,
        f"cross-core flag {id} is still set when the kernel ends",
        "a core that gets it never waits for it" if delivered else "not all cores that must set it do so",
        help="match each CrossCoreSetFlag with a CrossCoreWaitFlag on every core that receives it",
    )


@diagnosis
def cross_flag_pipe(scene: Scene, pipe: int) -> Finding:
    title = f"CrossCoreSetFlag does not take PIPE_{Pipe(pipe).name}"
    return scene.finding(
        rules.PARAM_RANGE, title, help="name the pipe that does the work, such as PIPE_MTE3 or PIPE_FIX"
    )
