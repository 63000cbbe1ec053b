"""Lays a graph out on a grid: a column for each stream, and each task below all that it waits for."""

import graphlib
import itertools
from collections.abc import Iterator
from typing import NamedTuple

from foothill.profiling.records import Graph, Kind, Node, Place

MAX_GRAPHS = 50
_MAX_BOXES = 600  # of a graph with all its bodies
_MAX_OWN_BOXES = 150
_MAX_BRANCHES = 16
_MAX_BODIES = 16
_MAX_DEPTH = 12


class Box(NamedTuple):
    place: Place
    row: int  # from 0
    node: Node
    repeats: int
    bodies: list[tuple[str, "Drawing"]]  # each with its caption
    omitted_bodies: int


class Drawing(NamedTuple):
    streams: list[int]
    boxes: list[Box]
    arrows: list[tuple[int, int, bool]]  # between boxes, and whether it leads along one stream
    omitted_tasks: int


def draw(graph: Graph) -> Drawing:
    return _Drafter().draw(graph, depth=0)


def task_count(graph: Graph) -> int:
    return sum(1 + sum(map(task_count, node.bodies)) for branch in graph.branches for node in branch.nodes)


class _Drafter:
    def __init__(self) -> None:
        self._boxes_left = _MAX_BOXES

    def draw(self, graph: Graph, depth: int) -> Drawing:
        repeats = dict(_folded(graph))
        steps = [(a, b) for a, b in itertools.pairwise(repeats) if a.branch == b.branch]
        edges = [(a, b) for a, b in graph.edges if a in repeats and b in repeats]
        rows = _rows(list(repeats), steps, [(a, b) for a, b in edges if _node(graph, a).kind is not Kind.JUMP])

        room = min(self._boxes_left, _MAX_OWN_BOXES) if depth < _MAX_DEPTH else 0
        places = sorted(repeats, key=rows.__getitem__)[:room]
        self._boxes_left -= len(places)
        boxes = [self._box(_node(graph, place), place, rows[place], repeats[place], depth) for place in places]

        numbers = {place: number for number, place in enumerate(places)}
        arrows = [
            (numbers[a], numbers[b], pairs is steps)
            for pairs in (steps, edges)
            for a, b in pairs
            if a in numbers and b in numbers
        ]
        omitted = sum(len(branch.nodes) for branch in graph.branches) - sum(box.repeats for box in boxes)
        return Drawing([branch.stream for branch in graph.branches[:_MAX_BRANCHES]], boxes, arrows, omitted)

    def _box(self, node: Node, place: Place, row: int, repeats: int, depth: int) -> Box:
        kept = node.bodies[:_MAX_BODIES]
        bodies = [(_caption(node.kind, number), self.draw(body, depth + 1)) for number, body in enumerate(kept)]
        return Box(place, row, node, repeats, bodies, len(node.bodies) - len(kept))


def _folded(graph: Graph) -> Iterator[tuple[Place, int]]:
    """The first of each run of equal tasks, and the run's length. A task with an arrow or a body stands alone."""
    joined = {place for edge in graph.edges for place in edge}

    def likeness(place: Place) -> Place | Node:
        node = _node(graph, place)
        return place if place in joined or node.bodies else node

    for number, branch in enumerate(graph.branches[:_MAX_BRANCHES]):
        places = (Place(number, position) for position in range(len(branch.nodes)))
        for _, (first, *rest) in itertools.groupby(places, likeness):
            yield first, 1 + len(rest)


def _rows(places: list[Place], steps: list[tuple[Place, Place]], waits: list[tuple[Place, Place]]) -> dict[Place, int]:
    before: dict[Place, list[Place]] = {place: [] for place in places}
    for earlier, later in (*steps, *waits):
        before[later].append(earlier)
    rows: dict[Place, int] = {}
    try:
        for place in graphlib.TopologicalSorter(before).static_order():
            rows[place] = max((rows[each] + 1 for each in before[place]), default=0)
    except graphlib.CycleError:  # the streams of a built graph may wait for each other in a loop
        return _rows(places, steps, [])
    return rows


def _node(graph: Graph, place: Place) -> Node:
    return graph.branches[place.branch].nodes[place.position]


def _caption(kind: Kind, number: int) -> str:
    if kind is Kind.SWITCH:
        return f"case {number}"
    return ("then", "else")[number] if kind is Kind.IF else "body"
