"""Waits for a message without going to sleep, as long as that pays. sdk/client/lingering.h does the same in C++.

To wake a sleeping CPU takes longer than most answers do. But if the other side needs this very CPU, polling only
delays it. So each moment that passes in vain doubles the number of messages for which the reader sleeps at once.
"""

import select
import time

_SECONDS = 300e-6
_MAX_PENALTY = 1023


class Lingerer:
    def __init__(self, fd: int) -> None:
        self._poller = select.poll()
        self._poller.register(fd, select.POLLIN)
        self._penalty = self._to_skip = 0

    def linger(self) -> None:
        """Returns when there is something to read, or after a moment."""
        if self._to_skip:
            self._to_skip -= 1
        elif not self._poller.poll(0):
            deadline = time.perf_counter() + _SECONDS
            while not self._poller.poll(0):
                if time.perf_counter() > deadline:
                    self._penalty = self._to_skip = min(2 * self._penalty + 1, _MAX_PENALTY)
                    return
            self._penalty //= 2
