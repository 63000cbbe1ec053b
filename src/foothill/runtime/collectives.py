"""What each of HCCL's operations sends to whom. A buffer that a rank does not use may have any address."""

from collections.abc import Sequence

from foothill.findings.site import Site
from foothill.runtime.communicator import Communicator
from foothill.runtime.meeting import Call
from foothill.runtime.payload import Buffer, Element, Reduction

_NOTHING = Buffer("", 0, 0, Element("uint8", 1))


class Caller:
    """Makes one rank's calls. A sequence of buffers has one for each rank."""

    def __init__(self, communicator: Communicator, site: Site) -> None:
        self._communicator = communicator
        self._site = site
        self._rank = communicator.rank
        self._ranks = range(communicator.group.size)

    def barrier(self) -> Call:
        return self._collective("", self._for_all(_NOTHING), self._for_all(_NOTHING))

    def broadcast(self, buffer: Buffer, root: int) -> Call:
        terms = f"of {buffer} from root {root}"
        if self._rank == root:
            return self._collective(terms, self._for_all(buffer), {})
        return self._collective(terms, {}, {root: buffer})

    def scatter(self, sources: Sequence[Buffer], target: Buffer, root: int) -> Call:
        sends = dict(enumerate(sources)) if self._rank == root else {}
        return self._collective(f"of {target} from root {root}", sends, {root: target})

    def all_gather(self, source: Buffer, targets: Sequence[Buffer]) -> Call:
        return self._collective(f"of {_amounts(targets)}", self._for_all(source), dict(enumerate(targets)))

    def all_to_all(self, sources: Sequence[Buffer], targets: Sequence[Buffer]) -> Call:
        terms = f"of {sources[0].element.name}"  # the counts are each pair's own matter
        return self._collective(terms, dict(enumerate(sources)), dict(enumerate(targets)))

    def reduce(self, source: Buffer, target: Buffer, reduction: Reduction, root: int) -> Call:
        receives = self._for_all(target) if self._rank == root else {}
        return self._collective(f"of {source} by {reduction.name} to root {root}", {root: source}, receives, reduction)

    def all_reduce(self, source: Buffer, target: Buffer, reduction: Reduction) -> Call:
        terms = f"of {source} by {reduction.name}"
        return self._collective(terms, self._for_all(source), self._for_all(target), reduction)

    def reduce_scatter(self, sources: Sequence[Buffer], target: Buffer, reduction: Reduction) -> Call:
        terms = f"of {_amounts(sources)} by {reduction.name}"
        return self._collective(terms, dict(enumerate(sources)), self._for_all(target), reduction)

    def send(self, source: Buffer, peer: int) -> Call:
        return Call(self._communicator, self._site, str(source), sends={1: source}, pair=(self._rank, peer))

    def receive(self, target: Buffer, peer: int) -> Call:
        return Call(self._communicator, self._site, str(target), receives={0: target}, pair=(peer, self._rank))

    def _for_all(self, buffer: Buffer) -> dict[int, Buffer]:
        return dict.fromkeys(self._ranks, buffer)

    def _collective(
        self, terms: str, sends: dict[int, Buffer], receives: dict[int, Buffer], reduction: Reduction | None = None
    ) -> Call:
        return Call(self._communicator, self._site, f"{self._site.callee} {terms}".strip(), sends, receives, reduction)


def _amounts(buffers: Sequence[Buffer]) -> str:
    lengths = [each.length for each in buffers]
    return f"{lengths} {buffers[0].element.name}" if len(set(lengths)) > 1 else str(buffers[0])
