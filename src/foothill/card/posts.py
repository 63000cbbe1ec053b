"""Applies the calls that a client makes without waiting. sdk/client/posts.h is the other end."""

import struct

from foothill import api
from foothill.card import calls, wire
from foothill.card.peer import CallSites
from foothill.errors import AclError
from foothill.runtime.thread import Thread


class Posts:
    """Those of one process, whose threads send them in numbered batches."""

    def __init__(self, sites: CallSites) -> None:
        self._sites = sites
        self._applied = 0

    def apply(self, thread: Thread, batch: wire.Request) -> None:
        number, handles = int.from_bytes(batch.words, "little"), thread.process.handles
        if number != self._applied:
            thread.wait_until(lambda: number == self._applied, for_streams=False)
        try:
            for handles.chosen, id, words, frames, script, first, second, third in wire.posts_in(batch):
                function = api.function(id)
                if function is None or function.posting is None or len(words) != function.words.size:
                    raise wire.Disconnected
                thread.site = self._sites.site(function.name, frames, script)
                try:
                    function.posting.apply(thread, function.words.unpack(words), first, second, third)
                except AclError as error:
                    calls.refuse(thread, function, error)
                except (struct.error, ValueError):  # the arrays are not as long as the arguments say
                    raise wire.Disconnected from None
        finally:
            handles.chosen = 0
            self._applied += 1
            thread.process.machine.scheduler.wake()
