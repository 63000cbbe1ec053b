"""TPipe and its queues."""

from foothill.engine.diagnoses.scene import Scene, diagnosis, event_name
from foothill.findings import rules
from foothill.findings.finding import Finding


@diagnosis
def no_init_buffer(scene: Scene) -> Finding:
    title = f"{scene.call} uses a queue or TBuf that has no buffers"
    return scene.finding(rules.QUEUE_MISUSE, title, help="call TPipe::InitBuffer for it, and keep that TPipe alive")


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
    return scene.finding(rules.QUEUE_MISUSE, "DeQue finds the queue empty", help="call EnQue first")


@diagnosis
def no_event_id(scene: Scene, source: int, destination: int) -> Finding:
    title = f"all 8 event ids of {event_name(source, destination)} are in use"
    help = "release ids that you took; each queued or freed buffer also holds one until it is used again"
    return scene.finding(rules.QUEUE_MISUSE, title, help=help)
