"""The card's end of the transport. sdk/client/wire.h describes the same messages for the C client's end.

A client process keeps one connection open for its lifetime, and one more for each thread that calls.
"""

import os
import socket
import struct
from collections.abc import Sequence
from dataclasses import dataclass
from enum import IntEnum

from foothill import address_space

VERSION = 1
EXIT, RETURNED, SERVE, FAULT = range(4)  # function ids that belong to no C function

HELLO = struct.Struct("<IIQ8Q")  # version, thread id, the token of the thread's process or else 0, services
WELCOME = struct.Struct("<Ii6Q")
REQUEST = struct.Struct("<IHH")  # function id, then the numbers of words and frames that follow
REPLY = struct.Struct("<IxxxxQ")  # kind and value, then text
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


@dataclass(frozen=True)
class Request:
    function: int
    words: bytes
    frames: bytes  # return addresses, innermost first
    script: bytes  # "PATH:LINE", if Python code led to the call


class Connection:
    def __init__(self, peer: socket.socket) -> None:
        self._socket = peer

    def receive_hello(self) -> Hello:
        credentials = self._socket.getsockopt(socket.SOL_SOCKET, socket.SO_PEERCRED, _CREDENTIALS.size)
        pid, uid, _ = _CREDENTIALS.unpack(credentials)
        data, fds, _, _ = socket.recv_fds(self._socket, MAX_MESSAGE_BYTES, 2)
        if uid == os.geteuid() and len(data) == HELLO.size:
            version, thread_id, token, *services = HELLO.unpack(data)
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
        data = self._socket.recv(MAX_MESSAGE_BYTES)
        if len(data) >= REQUEST.size:
            function, words, frames = REQUEST.unpack_from(data)
            split = REQUEST.size + 8 * words
            end = split + 8 * frames
            if len(data) >= end:
                return Request(function, data[REQUEST.size : split], data[split:end], data[end:])
        raise Disconnected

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

    def close(self) -> None:
        self._socket.close()
