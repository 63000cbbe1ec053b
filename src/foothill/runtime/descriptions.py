"""Tasks and graphs as the record of a run shows them."""

from collections import defaultdict
from collections.abc import Hashable, Iterator

from foothill.profiling import records
from foothill.profiling.records import Kind, Place
from foothill.runtime import event, launch, replay, signals
from foothill.runtime.callbacks import Callback
from foothill.runtime.conditional import Conditional
from foothill.runtime.control import Steer
from foothill.runtime.exchange import Finish, Offer
from foothill.runtime.graph import Graph
from foothill.runtime.lane import Task
from foothill.runtime.transfer import Indirect, Transfer


def describe(task: Task) -> tuple[Kind, str]:
    """Its kind and its title."""
    title = task.title
    match task:
        case launch.Launch():
            return Kind.KERNEL, task.function.name
        case replay.Launch():
            return Kind.GRAPH, task.graph.name or f"graph {task.graph.id}"
        case Conditional():
            return Kind[task.kind.name], task.kind.name
        case Transfer() | Indirect():
            return Kind.COPY, title
        case event.Crossing():
            return Kind.RECORD if task.records else Kind.WAIT, title
        case event.Record() | signals.Change() | signals.WriteValue():
            return Kind.RECORD, title
        case event.Wait() | signals.AwaitSignal() | signals.AwaitValue():
            return Kind.WAIT, title
        case Callback():
            return Kind.CALLBACK, title
        case Steer():
            return Kind.JUMP, title
        case Offer() | Finish():
            return Kind.COLLECTIVE, title if isinstance(task, Finish) else f"{title} (send)"
    return Kind.OPERATOR if task.computes else Kind.OTHER, title


def snapshot(graph: Graph) -> records.Graph:
    branches = tuple(records.Branch(branch.stream.id, tuple(map(_node, branch.tasks))) for branch in graph.branches)
    return records.Graph(graph.id, graph.name, graph.built, graph.created_at, branches, tuple(_edges(graph)))


def _node(task: Task) -> records.Node:
    bodies = task.bodies if isinstance(task, Conditional) else ()
    return records.Node(*describe(task), task.site, tuple(map(snapshot, bodies)))


def _edges(graph: Graph) -> Iterator[tuple[Place, Place]]:
    rows = {branch: row for row, branch in enumerate(graph.branches)}
    places = {task: Place(row, at) for branch, row in rows.items() for at, task in enumerate(branch.tasks)}
    providers: dict[Hashable, list[Task]] = defaultdict(list)
    for task in sorted(places, key=lambda task: task.serial):
        if task.provides is not None:
            providers[task.provides].append(task)
    for task, place in places.items():
        if candidates := providers.get(task.awaits):
            # An event that is used again pairs each wait with the record before it.
            earlier = (each for each in reversed(candidates) if each.serial < task.serial)
            yield places[next(earlier, candidates[0])], place
        for branch, position in task.targets() if isinstance(task, Steer) else ():
            if branch in rows and position < len(branch.tasks):
                yield place, Place(rows[branch], position)
