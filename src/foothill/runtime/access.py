"""The bytes that a task declares, and the findings for those that it may not touch."""

from __future__ import annotations

from typing import TYPE_CHECKING, NamedTuple

from foothill import address_space
from foothill.checks.extent import Extent
from foothill.findings import rules
from foothill.findings.finding import Finding, Label
from foothill.findings.site import Site
from foothill.runtime.memory import Allocation, Permission

if TYPE_CHECKING:
    from foothill.runtime.process import Process

_NULL_PAGE = range(1 << 16)
_NEEDED = {False: Permission.READ, True: Permission.READWRITE}  # by whether an access writes


class Access(NamedTuple):
    site: Site
    extent: Extent
    writes: bool
    allocation: Allocation | None  # what was at that address when the task was made
    operand: str = ""  # the parameter that names the bytes, if the call has several
    kernel: str = ""  # its name, if the site is that of its launch

    @property
    def actor(self) -> str:
        return f"kernel {self.kernel}" if self.kernel else self.site.callee or "the kernel"

    @property
    def action(self) -> str:
        """The access in words: "aclnnAdd reads `self`"."""
        words = (
            self.actor,
            "writes" if self.writes else "reads",
            self.operand and f"`{self.operand}`",
        )
        return " ".join(filter(None, words))

    @property
    def offsets(self) -> str:
        base = self.allocation.address if self.allocation else 0
        return f"bytes {self.extent.start - base}..{self.extent.end - base}"

    def pieces(self) -> list[Access]:
        """The access by allocation. In reserved addresses it may cross mappings, and meets those of the moment."""
        extent, reservation = self.extent, self.allocation.reservation if self.allocation else None
        if reservation is None:
            return [self]
        pieces: list[tuple[Allocation | None, int, int]] = []
        reached = extent.start
        for mapping in reservation.within(extent.start, extent.end):
            pieces += [(None, reached, mapping.address), (mapping, mapping.address, mapping.end)]
            reached = mapping.end
        pieces.append((None, reached, extent.end))
        return [
            self._replace(extent=part, allocation=mapping)
            for mapping, start, end in pieces
            for part in _clipped(extent, start, end)
        ]


def _clipped(extent: Extent, start: int, end: int) -> list[Extent]:
    """Exactly the bytes of an extent that lie between two addresses."""
    if max(start, extent.start) >= min(end, extent.end):
        return []
    if start <= extent.start and extent.end <= end:
        return [extent]
    if not extent.axes:
        first = max(start, extent.start)
        return [Extent(first, min(end, extent.end) - first)]
    inner, (count, stride) = extent.axes[:-1], extent.axes[-1]
    halves = (extent.start, count // 2), (extent.start + count // 2 * stride, count - count // 2)
    return [
        part
        for first, rows in halves
        for part in _clipped(Extent(first, extent.run, (*inner, (rows, stride)) if rows > 1 else inner), start, end)
    ]


def declare(
    process: Process, site: Site, extent: Extent, *, writes: bool, operand: str = "", kernel: str = ""
) -> Access:
    allocation = process.machine.memory.near(extent.start)
    mine = allocation is not None and allocation.owner == process.id
    return Access(site, extent, writes, allocation if mine else None, operand, kernel)


def judge(access: Access) -> Finding | None:
    """What is wrong with where an access goes, if anything. Only a lenient finding lets it happen."""
    allocation = access.allocation
    if allocation is None or allocation.reservation is None:
        return _judge_piece(access)
    return next(filter(None, map(_judge_piece, access.pieces())), None)


def _judge_piece(access: Access) -> Finding | None:
    allocation, extent = access.allocation, access.extent
    if allocation is None:
        return _stray(access)
    if allocation.freed_at is None and allocation.permission < _NEEDED[access.writes]:
        title = f"{access.action} a mapping that {'is read-only' if allocation.permission else 'allows no access'}"
        mapped, help = Label.at(allocation.allocated_at, "mapped here"), "grant the access with aclrtMemSetAccess"
        return Finding(rules.OUT_OF_BOUNDS, title, Label.at(access.site, access.offsets), (mapped,), help=help)
    reach = extent.end - allocation.address
    within_padding = allocation.address <= extent.start and reach <= allocation.capacity
    if allocation.freed_at is None and within_padding and not (access.writes and reach > allocation.size):
        return None
    here = Label.at(access.site, f"{'writes' if access.writes else 'reads'} {access.offsets}")
    allocated = Label.at(allocation.allocated_at, f"{allocation.size} bytes allocated here")
    if allocation.freed_at is not None:
        title = f"{access.action} {'in ' * bool(access.operand)}memory that was freed"
        return Finding(rules.USE_AFTER_FREE, title, here, (allocated, Label.at(allocation.freed_at, "freed here")))
    if extent.start < allocation.address:
        distance = f"{allocation.address - extent.start} bytes before the start"
    else:
        distance = f"{extent.end - allocation.end} bytes past the end"
    notes = ("note: these bytes are the allocator's padding, so a card lets it pass",) if within_padding else ()
    title = f"{access.action} {distance} of its allocation"
    return Finding(rules.OUT_OF_BOUNDS, title, here, (allocated,), notes=notes, lenient=within_padding)


def judge_on_device(access: Access) -> Finding | None:
    """Like `judge`, for a kernel or an operator, which reach host memory only where it is mapped to them."""
    if (
        access.allocation is not None
        and access.allocation.device is None
        and not _in_window(access.allocation, access.extent)
    ):
        allocated = Label.at(access.allocation.allocated_at, "allocated on the host here")
        title = f"{access.action} {'in ' * bool(access.operand)}pinned host memory, which is not mapped to the device"
        return Finding(rules.HOST_DEVICE_ACCESS, title, Label.at(access.site), (allocated,))
    return judge(access)


def uninitialized(access: Access, address: int) -> Finding:
    assert access.allocation is not None
    return Finding(
        rules.UNINITIALIZED,
        f"{access.site.callee} computes on bytes of `{access.operand}` that nothing has written",
        Label.at(
            access.site, f"reads {access.offsets}; byte {address - access.allocation.address} is the first unwritten"
        ),
        (Label.at(access.allocation.allocated_at, f"{access.allocation.size} bytes allocated here"),),
    )


def _in_window(allocation: Allocation, extent: Extent) -> bool:
    """What lies outside the allocation altogether is for `judge`."""
    start, end = max(extent.start, allocation.address), min(extent.end, allocation.address + allocation.capacity)
    return any(window.start <= start and end <= window.stop for window in allocation.windows)


def _stray(access: Access) -> Finding:
    address, here = access.extent.start, Label.at(access.site)
    if address in _NULL_PAGE:
        title = f"{access.action} through a null pointer" + (f", at offset {address}" if address else "")
        return Finding(rules.OUT_OF_BOUNDS, title, here, help="pass a pointer from aclrtMalloc")
    if address in address_space.RESERVED:
        return Finding(rules.OUT_OF_BOUNDS, f"{access.action} outside every allocation of this process", here)
    return Finding(rules.HOST_DEVICE_ACCESS, f"{access.action} at an address that is not device memory", here)
