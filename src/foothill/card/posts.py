"""Applies the calls that a client makes without waiting. sdk/client/posts.h is the other end."""

from foothill import api
from foothill.card import calls, wire
from foothill.card.peer import CallSites, ClientMemory
from foothill.runtime.thread import Thread


class Posts:
    """Those of one process, whose threads send them in numbered batches."""

    def __init__(self, memory: ClientMemory, sites: CallSites) -> None:
        self._memory = memory
        self._sites = sites
        self._applied = 0

    def apply(self, thread: Thread, batch: wire.Request) -> None:
        number = int.from_bytes(batch.words, "little")
        if number != self._applied:
            thread.wait_until(lambda: number == self._applied, for_streams=False)
        try:
            for post in wire.posts_in(batch):
                self._call(thread, post)
        finally:
            self._memory.carried, thread.process.handles.chosen = {}, 0
            self._applied += 1
            thread.process.machine.scheduler.wake()

    def _call(self, thread: Thread, post: wire.Post) -> None:
        request = post.request
        function = api.function(request.function)
        if function is None or function.posting is None:
            raise wire.Disconnected
        thread.site = self._sites.site(function.name, request.frames, request.script)
        self._memory.carried = function.posting.by_address(request.words, post.arrays)
        thread.process.handles.chosen = post.handle
        calls.call(thread, function, request.words)
