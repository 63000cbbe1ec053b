"""What a process still holds when it exits, and the memory that it left for a reset to free."""

from collections import defaultdict
from collections.abc import Iterator

from foothill.findings import rules
from foothill.findings.finding import Finding, Label
from foothill.findings.site import Site
from foothill.runtime.process import Process
from foothill.runtime.resource import Resource


def find(process: Process) -> Iterator[Finding]:
    """One finding for each line. What the runtime made along the way, such as a default stream, is its own."""
    sizes: defaultdict[Site, list[int]] = defaultdict(list)
    for allocation in *process.memory.left_to_resets, *process.memory.allocations.values():
        if "alloc" in allocation.allocated_at.callee.lower():
            sizes[allocation.allocated_at].append(allocation.size)
    for site, each in sizes.items():
        title = f"{sum(each):,} bytes from {site.callee} are never freed"
        yield Finding(rules.LEAK, title, Label.at(site), count=len(each))

    for resource in process.handles.live(Resource):
        site = resource.created_at
        if _names(site.callee, resource.noun):
            yield Finding(rules.LEAK, f"the {resource.noun} from {site.callee} is never destroyed", Label.at(site))


def _names(function: str, noun: str) -> bool:
    """Whether a call is one that asks for such an object."""
    asks = {
        "graph": ("CaptureBegin", "BuildBegin"),
        "executor": ("GetWorkspaceSize",),
        "communicator": ("CommInit", "CreateSubComm"),
        "kernel binary": ("BinaryLoad",),
    }
    return any(word in function for word in asks.get(noun, ())) or (
        "Create" in function and noun.replace(" ", "") in function.lower()
    )
