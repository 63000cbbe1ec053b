"""The card's end of the transport. sdk/client/wire.h describes the same messages for the C client's end.

A client process keeps one connection open for its lifetime, and one more for each thread that calls.
"""

import os
import select
import socket
import struct
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from enum import IntEnum
from typing import NamedTuple

from foothill import address_space
from foothill.lingering import Lingerer

VERSION = 1
HANDLES_IN_BLOCK = 1 << 12
EXIT, RETURNED, SERVE, FAULT, HANDLES, POSTED = range(6)  # function ids that belong to no C function

HELLO = struct.Struct("<IIQ9Q")  # version, thread id, the token of the thread's process or else 0, services
_OLDER_HELLO = struct.Struct("<IIQ8Q")
WELCOME = struct.Struct("<Ii6Q")
REQUEST = struct.Struct("<IHH")  # function id, then the numbers of words and frames that follow
FAULT_WORDS = struct.Struct("<QQ")  # an address, and whether it was written
REPLY = struct.Struct("<IxxxxQ")  # kind and value, then text
_POST = struct.Struct("<Q4HIHH")  # a handle, the sizes of a request and of the arrays after it, and the request's start
_CREDENTIALS = struct.Struct("iII")
MAX_MESSAGE_BYTES = 1 << 14
_MAX_TEXT_BYTES = MAX_MESSAGE_BYTES - REPLY.size


class Kind(IntEnum):
    VALUE = 0
    TEXT = 1
    PRINT = 2  # not yet the answer
    INVOKE = 3  # likewise


class Disconnected(Exception):
    """The client closed the connection, or broke the protocol."""


@dataclass(frozen=True)
class Hello:
    pid: int
    thread_id: int
    token: int
    services: list[int]
    fds: list[int]  # from a process: its /proc/self/mem and its standard error


class Request(NamedTuple):
    function: int
    words: bytes
    frames: bytes  # return addresses, innermost first
    script: bytes  # "PATH:LINE", if Python code led to the call


# The handle that the caller was given, or 0; the fields of a Request; the content of three arrays.
Post = tuple[int, int, bytes, bytes, bytes, bytes, bytes, bytes]


def _request(data: bytes) -> Request:
    if len(data) >= REQUEST.size:
        function, words, frames = REQUEST.unpack_from(data)
        split = REQUEST.size + 8 * words
        end = split + 8 * frames
        if len(data) >= end:
            return Request(function, data[REQUEST.size : split], data[split:end], data[end:])
    raise Disconnected


def posts_in(batch: Request) -> Iterator[Post]:
    data, at = batch.script, 0
    while at + _POST.size <= len(data):
        handle, size, first, second, third, function, words, frames = _POST.unpack_from(data, at)
        if size < REQUEST.size + 8 * (words + frames):
            raise Disconnected
        at += _POST.size
        yield (
            handle,
            function,
            data[at : (at := at + 8 * words)],
            data[at : (at := at + 8 * frames)],
            data[at : (at := at + size - REQUEST.size - 8 * (words + frames))],
            data[at : (at := at + first)],
            data[at : (at := at + second)],
            data[at : (at := at + third)],
        )


class Connection:
    def __init__(self, peer: socket.socket) -> None:
        self._socket = peer
        self.linger = Lingerer(peer.fileno()).linger

    def receive_hello(self) -> Hello:
        credentials = self._socket.getsockopt(socket.SOL_SOCKET, socket.SO_PEERCRED, _CREDENTIALS.size)
        pid, uid, _ = _CREDENTIALS.unpack(credentials)
        data, fds, _, _ = socket.recv_fds(self._socket, MAX_MESSAGE_BYTES, 2)
        if uid == os.geteuid() and len(data) in (HELLO.size, _OLDER_HELLO.size):
            version, thread_id, token, *services = HELLO.unpack(data.ljust(HELLO.size, b"\0"))
            if version == VERSION and len(fds) == (0 if token else 2):
                return Hello(pid, thread_id, token, services, fds)
        for fd in fds:
            os.close(fd)
        raise Disconnected

    def welcome(self, token: int, memory_fd: int) -> None:
        reserved, pinned = address_space.RESERVED, address_space.PINNED
        ranges = (reserved.start, len(reserved), pinned.start, len(pinned), pinned.start - address_space.SHARED.start)
        socket.send_fds(self._socket, [WELCOME.pack(VERSION, os.getpid(), token, *ranges)], [memory_fd])

    def receive(self) -> Request:
        return _request(self._socket.recv(MAX_MESSAGE_BYTES))

    def print(self, text: bytes) -> None:
        """Has the client write to its own standard output."""
        for start in range(0, len(text), _MAX_TEXT_BYTES):
            self._socket.send(REPLY.pack(Kind.PRINT, 0) + text[start : start + _MAX_TEXT_BYTES])

    def invoke(self, function: int, arguments: Sequence[int]) -> None:
        """Has the client call a function. Its calls follow as requests, and then RETURNED."""
        words = [argument % (1 << 64) for argument in arguments] + [0] * (6 - len(arguments))
        self._socket.send(REPLY.pack(Kind.INVOKE, function) + struct.pack("<6Q", *words))

    def answer(self, result: int | str) -> None:
        if isinstance(result, str):
            self._socket.send(REPLY.pack(Kind.TEXT, 0) + result.encode(errors="replace")[:_MAX_TEXT_BYTES])
        else:
            self._socket.send(REPLY.pack(Kind.VALUE, result))

    def is_open(self) -> bool:
        hang_up = select.poll()
        hang_up.register(self._socket, 0)
        return not hang_up.poll(0)

    def close(self) -> None:
        self._socket.close()
