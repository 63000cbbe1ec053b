"""Control flow within a built graph: activating streams, comparing, and jumping to labels."""

from collections.abc import Callable, Iterable, Sequence

from foothill.errors import AclError
from foothill.findings.site import Site
from foothill.runtime.graph import Branch
from foothill.runtime.lane import Lane, Task
from foothill.runtime.replay import Replay
from foothill.runtime.resource import Resource
from foothill.runtime.signals import Cell
from foothill.runtime.thread import Thread
from foothill.status import Status


class JumpLabel(Resource):
    noun = "label"

    def __init__(self, thread: Thread) -> None:
        self.context = thread.context
        super().__init__(thread.process.handles, thread.site)
        self.place: tuple[Branch, int] | None = None


class LabelList(Resource):
    noun = "label list"

    def __init__(self, thread: Thread, labels: Sequence[JumpLabel]) -> None:
        super().__init__(thread.process.handles, thread.site)
        self.labels = labels


class Steer(Task):
    """A task that does nothing but tell the replay where to go on."""

    def __init__(
        self,
        site: Site,
        action: Callable[[Replay], None],
        cells: Sequence[Cell] = (),
        targets: Callable[[], Iterable[tuple[Branch, int]]] = tuple,
    ) -> None:
        super().__init__(site, [cell.access for cell in cells])
        self._action = action
        self.targets = targets  # where it may lead

    def run(self, lane: Lane) -> None:
        assert lane.replay
        self._action(lane.replay)


def end(site: Site) -> Task:
    return Steer(site, lambda replay: setattr(replay, "ended", True))


def activate(site: Site, target: Branch) -> Task:
    return Steer(site, lambda replay: replay.activate(target), targets=lambda: [(target, 0)])


def switch(site: Site, left: Cell, compare: Callable[[int, int], bool], right: Cell, target: Branch) -> Task:
    """If the comparison holds, `target` goes on in place of the current stream."""

    def decide(replay: Replay) -> None:
        if compare(left.read(signed=True), right.read(signed=True)):
            replay.stop_current()
            replay.activate(target)

    return Steer(site, decide, [left, right], lambda: [(target, 0)])


def jump(site: Site, index: Cell, labels: Sequence[JumpLabel]) -> Task:
    """An index beyond the list takes its last label."""

    def go(replay: Replay) -> None:
        label = labels[min(index.read(), len(labels) - 1)]
        if label.place is None:
            help = "place each label with aclrtSetLabel"
            raise AclError(Status.RT_MODEL_EXECUTE, "the graph jumps to a label that was never set", help=help)
        replay.stop_current()
        replay.activate(*label.place)

    return Steer(site, go, [index], lambda: [label.place for label in labels if label.place])
