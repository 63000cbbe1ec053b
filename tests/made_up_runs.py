"""Records of runs that no card made, for tests of the page."""

from dataclasses import replace

import numpy as np

from foothill import chips
from foothill.engine.hardware import Pipe
from foothill.findings import rules
from foothill.findings.finding import Finding, Label
from foothill.findings.location import Location
from foothill.findings.site import Site
from foothill.profiling.estimate import Advice, Buffer, Call, Estimate, Schedule
from foothill.profiling.records import Branch, Graph, Kind, Launch, Node, Run

HOSTILE = '</script></style></template><!--<img src=x onerror="document.title=1">{{ 7 }}\'核函数\udcff'
STAGES = (("Load", Pipe.MTE2), ("Compute", Pipe.V), ("Store", Pipe.MTE3))


def line(number, text="Call(x);", path="kernel.asc"):
    return Location(path, number, 1, len(text), text)


def pipeline(tiles=4, cores=2, races=(), text=""):
    """Stage s of tile t is on line s + 1. It runs from t + s to t + s + 1, and waits for the stage before it."""
    tile, core, stage = (each.ravel() for each in np.indices((tiles, cores, len(STAGES))))
    return Schedule(
        cores=tuple(f"vector {number}" for number in range(cores)),
        calls=tuple(Call(name + text, line(n, f"{name}(x);{text}")) for n, (name, _) in enumerate(STAGES, 1)),
        core=core.astype("u2"),
        pipe=np.uint8([pipe for _, pipe in STAGES])[stage],
        call=stage.astype("u4"),
        block=core.astype("u4"),
        start=(tile + stage).astype("f8"),
        end=tile + stage + 1.0,
        moved_bytes=(32 * (tile + 1)).astype("u4"),
        waited_for=np.where(stage > 0, np.arange(len(stage)) - 1, -1).astype("i4"),
        races=tuple(races),
    )


def launch(schedule=None, at=50, text="", **changes):
    estimate = Estimate(
        kernel="Kernel" + text,
        blocks=2,
        microseconds=6.0,
        used_cores={"vector": 2},
        busy={"MTE2": 0.75, "V": 0.5, "MTE3": 0.25},
        bounding_pipe="MTE2",
        moved_bytes={"GM>UB": 3 << 20},
        peak_bytes={"UB": 96 << 10},
        buffers=(Buffer("UB", 0, 96 << 10, "whole" + text, line(7, path="kernel.asc" + text)),),
        advice=(Advice("single-buffering", "give `queue` two buffers" + text, line(8, "Init();" + text)),),
        caveats=("scalar work is not counted" + text,),
        schedule=schedule,
    )
    return Launch(0, 0, 0, 1, line(at, path="host.cpp" + text), replace(estimate, **changes))


def race(earlier=1, later=2, text="", rule=rules.PIPE_RACE, **changes):
    labels = Label(line(later, "Compute(x);" + text), "reads" + text), (Label(line(earlier), "writes" + text),)
    return replace(
        Finding(rule, "V reads `x`" + text, *labels, notes=("a note" + text,), help="wait" + text), **changes
    )


def node(title, kind=Kind.KERNEL, *bodies):
    return Node(kind, title, Site(), bodies)


def graph(*branches, edges=(), name="", id=1):
    return Graph(id, name, False, Site(), tuple(Branch(n, tuple(nodes)) for n, nodes in enumerate(branches)), edges)


def run_of(*records, command="program"):
    run = Run(chips.find("Ascend910B1"), command)
    for record in records:
        run.add(record)
    return run
