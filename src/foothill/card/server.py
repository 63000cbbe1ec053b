"""Serves the clients: one thread for each of their connections."""

import contextlib
import functools
import os
import resource
import socket
import sys
import threading
from collections.abc import Callable
from dataclasses import dataclass

from foothill.card.conversation import Conversation
from foothill.card.peer import CallSites, ClientMemory
from foothill.card.posts import Posts
from foothill.card.wire import Connection, Disconnected, Hello
from foothill.findings.reporter import Reporter
from foothill.runtime.client import Services
from foothill.runtime.lane import Abandoned
from foothill.runtime.machine import Machine
from foothill.runtime.process import Process
from foothill.runtime.recording import Recording

_RESERVED_FILES = 96  # for the card's own use, such as the pipes of its workers


@dataclass(frozen=True)
class _Client:
    process: Process
    sites: CallSites
    posts: Posts


class Server:
    def __init__(self, machine: Machine, reporter: Reporter | None, on_idle: Callable[[], None] | None) -> None:
        """Without a `reporter`, each client gets its findings on its own standard error."""
        self._machine = machine
        self._reporter = reporter
        self._on_idle = on_idle
        self._lock = machine.scheduler.lock
        self._clients: dict[int, _Client] = {}

    @property
    def idle(self) -> bool:
        return not self._clients

    def accept_for_ever(self, listener: socket.socket) -> None:
        most_files, _ = resource.getrlimit(resource.RLIMIT_NOFILE)
        while True:
            peer, _ = listener.accept()
            if peer.fileno() >= most_files - _RESERVED_FILES:
                _refuse(peer, f"it may open only {most_files} files; raise `ulimit -Hn`")
                continue
            try:
                threading.Thread(target=self._serve, args=[Connection(peer)], daemon=True).start()
            except RuntimeError:
                _refuse(peer, "it cannot start another thread of its own; raise `ulimit -u`")

    def _serve(self, connection: Connection) -> None:
        with contextlib.closing(connection), contextlib.suppress(Disconnected, Abandoned, OSError):
            hello = connection.receive_hello()
            if not hello.token:
                self._serve_process(connection, hello)
            elif (client := self._clients.get(hello.token)) and client.process.pid == hello.pid:
                Conversation(connection, client.process, client.sites, client.posts, hello.thread_id).serve()

    def _serve_process(self, connection: Connection, hello: Hello) -> None:
        memory_fd, error_fd = hello.fds
        if self._reporter:
            os.close(error_fd)
        with self._lock:
            reporter = self._reporter or Reporter(error_fd)
            services = Services(*hello.services[: len(Services._fields)])
            memory, sites = ClientMemory(hello.pid, memory_fd), CallSites(hello.pid)
            process = Process(self._machine, hello.pid, memory, services, reporter)
            if timelines := self._machine.part(Recording).timelines:
                timelines.add_program(hello.pid)
            self._clients[process.id] = _Client(process, sites, Posts(sites))
            self._machine.lifelines[process.id] = connection.is_open
        try:
            connection.welcome(process.id, self._machine.memory.fd)
            connection.receive()  # nothing comes but the end
        finally:
            with self._lock:
                process.close()
                del self._clients[process.id], self._machine.lifelines[process.id]
                self._machine.scheduler.wake()
                if not self._reporter:
                    os.close(error_fd)
                if self.idle and self._on_idle:
                    self._on_idle()


def _refuse(peer: socket.socket, reason: str) -> None:
    _say_once(f"foothill: the card cannot serve another thread, since {reason}")
    peer.close()


@functools.cache
def _say_once(message: str) -> None:
    print(message, file=sys.stderr)
