"""TPipe, its pools and queues, and the tensors that a kernel places itself."""

from foothill.engine.diagnoses.scene import Scene, diagnosis, event_name, verb
from foothill.engine.hardware import Memory
from foothill.findings import rules
from foothill.findings.finding import Finding


@diagnosis
def no_init_buffer(scene: Scene) -> Finding:
    title = f"{scene.call} uses a queue or TBuf that has no buffers"
    return scene.finding(rules.QUEUE_MISUSE, title, help="call TPipe::InitBuffer for it first")


@diagnosis
def buffers_gone(scene: Scene) -> Finding:
    title = f"{scene.call} uses a queue or TBuf whose buffers are gone"
    help = "keep its TPipe or TBufPool alive, and call InitBuffer for it again after a Reset"
    return scene.finding(rules.QUEUE_MISUSE, title, help=help)


@diagnosis
def wrong_queue(scene: Scene, works: int) -> Finding:
    return scene.finding(
        rules.QUEUE_MISUSE,
        f"{scene.call}: {scene.operand('the tensor')} belongs to another queue or TBuf",
        "" if works else "the two differ in their events or their memory, so a card hangs or reads the wrong bytes",
        "its buffer comes from here",
        help="give each tensor to the queue whose AllocTensor it came from",
        lenient=bool(works),
    )


@diagnosis
def other_event(scene: Scene, producer: int, consumer: int, source: int, destination: int) -> Finding:
    title = f"DeQue waits for {event_name(producer, consumer)}, but EnQue has set {event_name(source, destination)}"
    help = "give DeQue the same two positions as EnQue"
    return scene.finding(rules.QUEUE_MISUSE, title, "waits for ever", "queued here", help=help)


@diagnosis
def free_buffer_used(scene: Scene, freed: int, writes: int) -> Finding:
    subject = f"{scene.call} {verb(writes)} {scene.operand('a buffer')}"
    if freed:
        help = "call FreeTensor after the tensor's last use"
        return scene.finding(rules.QUEUE_MISUSE, f"{subject} after FreeTensor", other="freed here", help=help)
    title = f"{subject} that AllocTensor has not handed out"
    help = "check that the pointer stays within the tensor that it came from"
    return scene.finding(rules.QUEUE_MISUSE, title, other="it is a buffer of this queue", help=help)


@diagnosis
def never_freed(scene: Scene) -> Finding:
    title = f"the tensor from this {scene.call} is never freed"
    help = "call FreeTensor after its last use, or take scratch space from a TBuf"
    return scene.finding(rules.QUEUE_MISUSE, title, help=help, lenient=True)


@diagnosis
def never_dequeued(scene: Scene) -> Finding:
    title = f"{scene.operand('the tensor')} is never taken from its queue"
    label = "nothing waits for the flag that this sets, so the next kernel finds it set"
    return scene.finding(rules.UNPAIRED_FLAG, title, label, help="call DeQue and FreeTensor for each EnQue")


@diagnosis
def foreign_tensor(scene: Scene) -> Finding:
    return scene.finding(rules.QUEUE_MISUSE, f"{scene.operand('the tensor')} did not come from a queue")


@diagnosis
def not_held(scene: Scene, queued: int) -> Finding:
    state = "still in its queue" if queued else "already free"
    title = f"{scene.call}: {scene.operand('the tensor')} is {state}"
    return scene.finding(rules.QUEUE_MISUSE, title, other="queued here" if queued else "freed here")


@diagnosis
def no_free_buffer(scene: Scene, buffers: int) -> Finding:
    return scene.finding(
        rules.QUEUE_MISUSE,
        f"AllocTensor finds no free buffer: the queue has {buffers}",
        "a card spins here for ever",
        "this one was never freed",
        help="call FreeTensor when a tensor has been used, or give InitBuffer more buffers",
    )


@diagnosis
def queue_full(scene: Scene, depth: int) -> Finding:
    help = "call DeQue first, or raise the depth in TQue<position, depth>"
    title = f"EnQue finds the queue full: its depth is {depth}"
    return scene.finding(rules.QUEUE_MISUSE, title, other="still in the queue", help=help)


@diagnosis
def queue_empty(scene: Scene) -> Finding:
    title = "DeQue finds the queue empty"
    return scene.finding(rules.QUEUE_MISUSE, title, other="its last tensor", help="call EnQue first")


@diagnosis
def no_event_id(scene: Scene, source: int, destination: int) -> Finding:
    title = f"all 8 event ids of {event_name(source, destination)} are in use"
    help = "release ids that you took; each queued or freed buffer also holds one until it is used again"
    return scene.finding(rules.QUEUE_MISUSE, title, help=help)


# Pools


@diagnosis
def two_pipes(scene: Scene) -> Finding:
    title = f"{scene.call} hands out bytes that another TPipe still holds"
    help = "pass one TPipe around, or call Destroy on the first before making the second"
    return scene.finding(rules.QUEUE_MISUSE, title, "starts at address 0 again", "the other TPipe", help=help)


@diagnosis
def no_init_pool(scene: Scene, was_reset: int, in_place: int) -> Finding:
    return scene.finding(
        rules.QUEUE_MISUSE,
        f"{scene.call} uses a TBufPool that has no memory" + " since its Reset" * was_reset,
        "a card takes the bytes from address 0" + ", where this pool happened to be" * in_place,
        "reset here" if was_reset else "",
        help="call InitBufPool for it " + ("again" if was_reset else "first"),
        lenient=bool(in_place),
    )


@diagnosis
def pool_without_init(scene: Scene) -> Finding:
    title = f"{scene.operand('the pool')} was never initialized"
    return scene.finding(rules.QUEUE_MISUSE, title, help="call Init in the constructor of a pool of your own")


@diagnosis
def pool_elsewhere(scene: Scene, memory: int, pool_memory: int) -> Finding:
    title = f"{scene.operand('the queue')} needs {Memory(memory).name}, but the pool is in {Memory(pool_memory).name}"
    return scene.finding(rules.QUEUE_MISUSE, title, other="the pool", help="use a pool in the same memory")


@diagnosis
def pool_exhausted(scene: Scene, needed: int, capacity: int) -> Finding:
    title = f"the buffers need {needed} bytes of a TBufPool that has {capacity}"
    return scene.finding(rules.BUFFER_EXHAUSTED, title, "does not fit", "the pool")


# Static tensors and pointers


@diagnosis
def outside_allocated(scene: Scene, start: int, end: int, capacity: int, writes: int, lenient: bool = False) -> Finding:
    return scene.finding(
        rules.OUT_OF_BOUNDS,
        f"{scene.call} {verb(writes)} outside {scene.operand()}",
        f"{verb(writes)} bytes {start}..{end}",
        f"it has {capacity} bytes",
        help="check the offset and the count against the tensor's size, which is in elements",
        lenient=lenient,
    )


@diagnosis
def outside_declared(scene: Scene, start: int, end: int, capacity: int, writes: int) -> Finding:
    """A kernel that chooses its own addresses may mean to reach past the size that it gave."""
    return outside_allocated(scene, start, end, capacity, writes, lenient=True)


@diagnosis
def outside_all_buffers(scene: Scene, memory: int, start: int, end: int, writes: int) -> Finding:
    title = f"a pointer {verb(writes)} {Memory(memory).name} bytes {start}..{end}, which are in no buffer or tensor"
    return scene.finding(rules.OUT_OF_BOUNDS, title, lenient=True)
