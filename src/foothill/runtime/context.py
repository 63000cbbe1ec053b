"""Contexts, and a process's hold on a device."""

from __future__ import annotations

import time
from functools import cached_property
from typing import TYPE_CHECKING

from foothill.errors import AclError
from foothill.findings.site import Site
from foothill.runtime.memory import Device
from foothill.runtime.resource import Resource
from foothill.runtime.stream import MAX_STREAMS, Stream
from foothill.status import Status

if TYPE_CHECKING:
    from foothill.runtime.capture import Capture
    from foothill.runtime.graph import Graph
    from foothill.runtime.process import Process
    from foothill.runtime.thread import Thread


class Context(Resource):
    noun = "context"
    stale_status = Status.RT_CONTEXT_NULL

    def __init__(self, use: DeviceUse, site: Site) -> None:
        super().__init__(use.process.handles, site)
        self.use = use
        self.process = use.process
        self.device = use.device
        self.streams: dict[Stream, None] = {}
        self.graphs: dict[Graph, None] = {}
        self.captures: list[Capture] = []  # those that are open
        self.parameters: dict[int, int] = {}  # those of aclrtCtxSetSysParamOpt
        self.halted_by: AclError | None = None  # a fault on a stream that stops on failure; nothing runs after it
        self.default_stream = Stream(self, site)
        use.contexts.append(self)

    @cached_property
    def graph_stream(self) -> Stream:
        """Runs the graphs that are launched without a stream."""
        return Stream(self, self.created_at)

    def synchronize(self, thread: Thread, timeout: float | None = None) -> None:
        streams = list(self.streams)
        for stream in streams:
            stream.refuse_if_capturing()
        deadline = None if timeout is None else time.monotonic() + timeout
        for stream in streams:
            stream.drain(thread, None if deadline is None else deadline - time.monotonic())
        faults = [fault for stream in streams if (fault := stream.take_fault())]
        if faults:
            raise faults[0]

    def close(self, thread: Thread) -> None:
        """Waits for the context's work, then destroys all that it owns."""
        for capture in list(self.captures):
            capture.abandon(thread.site)
        for stream in list(self.streams):
            stream.close(thread)
        for graph in list(self.graphs):
            graph.destroy(thread.site)
        if self.destroyed_at is None:
            self.destroy(thread.site)
            self.use.forget(self, thread.site)


class DeviceUse:
    """One process's contexts on one device. Its memory there lasts until the last of them ends."""

    def __init__(self, process: Process, device: Device, device_id: int) -> None:
        self.process = process
        self.device = device
        self.device_id = device_id
        self.contexts: list[Context] = []
        self.default_context: Context | None = None
        self.references = 0
        self.free_stream_ids = list(range(MAX_STREAMS))  # a heap
        self.core_limits: dict[int, int] = {}  # by the kind of core

    def refuse_if_unset(self) -> None:
        if not self.contexts:
            message = f"device {self.device_id} is not set"
            raise AclError(Status.RT_DEV_SETUP_ERROR, message, help="call aclrtSetDevice first")

    def retain(self, thread: Thread) -> None:
        self.references += 1
        self.default_context = self.default_context or Context(self, thread.site)
        thread.choose_device(self)

    def release(self, thread: Thread, *, force: bool = False) -> None:
        if self.default_context is None:
            if self.contexts:  # only explicit ones, which a reset leaves alone
                return
            raise AclError(
                Status.RT_CONTEXT_RELEASE_ERROR,
                f"device {self.device_id} is not set",
                help="reset a device no more often than you set it",
            )
        self.references = 0 if force else self.references - 1
        if self.references == 0:
            context, self.default_context = self.default_context, None
            context.close(thread)

    def forget(self, context: Context, site: Site) -> None:
        self.contexts.remove(context)
        if not self.contexts:
            self.core_limits.clear()
            self.process.memory.free_all(site, self.device)
