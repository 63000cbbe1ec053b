"""A client's end of the transport, in Python.

The C client maps pinned memory at fixed addresses, so a process has just one card through it. This one maps nothing,
and so a process may have any number of links.
"""

import contextlib
import ctypes
import inspect
import os
import socket
import struct
import sys
import threading
from pathlib import Path

from foothill.abi import id_of
from foothill.card import wire
from foothill.card.wire import Disconnected, Kind
from foothill.lingering import Lingerer

Argument = int | str | ctypes.Array[ctypes.c_char]  # the last two go by address

_PACKAGE = f"{Path(__file__).parent.parent}{os.sep}"
_CALLOC, _FREE, _GETENV = range(1, 4)  # stand for the addresses of the first services
_OWN_MEMORY = "/proc/self/mem"
_WORD = 1 << 64


class Link:
    """One process to the card, with one thread. Calls from several threads take turns."""

    def __init__(self, path: str | Path) -> None:
        self.interruptions = 0  # after each, the card sees a new thread
        self._path = os.fspath(path)
        self._pid = os.getpid()
        self._lock = threading.Lock()
        self._heap: dict[int, ctypes.Array[ctypes.c_char]] = {}
        self._abandoned: list[object] = []
        self._lifeline = self._channel = _socket()
        try:
            self._lifeline.connect(self._path)
            own_memory = _OWN_MEMORY if os.access(_OWN_MEMORY, os.W_OK) else os.devnull  # the card may not need it
            with Path(own_memory).open("r+b") as memory, Path(os.devnull).open("w") as no_errors:
                hello = wire.HELLO.pack(wire.VERSION, 0, 0, _CALLOC, _FREE, _GETENV, *[0] * 6)
                socket.send_fds(self._lifeline, [hello], [memory.fileno(), no_errors.fileno()])
            _, _, self._token, *_ = wire.WELCOME.unpack(self._lifeline.recv(wire.WELCOME.size))  # without its file
            self._open_channel()
        except (OSError, struct.error):
            self.close()
            raise Disconnected from None

    @property
    def closed(self) -> bool:
        return self._lifeline.fileno() < 0 or os.getpid() != self._pid

    def close(self) -> None:
        self._channel.close()
        self._lifeline.close()

    def call(self, name: str, *arguments: Argument) -> int:
        """The result of a C function."""
        kept = [ctypes.create_string_buffer(os.fsencode(each)) if isinstance(each, str) else each for each in arguments]
        words = [each % _WORD if isinstance(each, int) else ctypes.addressof(each) for each in kept]
        if self.closed:
            raise Disconnected
        with self._lock:
            try:
                return self._converse(_request(id_of(name), words) + _caller())
            except (Disconnected, ConnectionError):
                self.close()
                raise Disconnected from None
            except BaseException:  # from a signal's handler; the answer would reach the next call
                self._channel.close()
                self._open_channel()
                self.interruptions += 1
                self._abandoned.append(kept)  # the card may yet write there
                raise

    def take(self, address: int) -> bytes:
        """What the card has placed on our heap, for us to free."""
        return self._heap.pop(address).raw[:-1]

    def _open_channel(self) -> None:
        self._channel = _socket()
        self._lingerer = Lingerer(self._channel.fileno())
        self._channel.connect(self._path)
        self._channel.send(wire.HELLO.pack(wire.VERSION, threading.get_native_id(), self._token, *[0] * 9))

    def _converse(self, request: bytes) -> int:
        self._channel.send(request, socket.MSG_NOSIGNAL)
        output = b""
        self._lingerer.linger()
        while reply := self._channel.recv(wire.MAX_MESSAGE_BYTES):
            (kind, value), text = wire.REPLY.unpack_from(reply), reply[wire.REPLY.size :]
            if kind == Kind.PRINT:
                output += text
            elif kind == Kind.INVOKE:
                result = self._serve(value, *struct.unpack_from("<2Q", text))
                self._channel.send(_request(wire.RETURNED, [result]), socket.MSG_NOSIGNAL)
            else:
                if output:
                    print(output.decode(errors="replace"), end="")
                return int(value)
        raise Disconnected

    def _serve(self, service: int, first: int, second: int) -> int:
        """To the card our environment is empty, since it is meant for the C client."""
        if service == _CALLOC:
            block = ctypes.create_string_buffer(first * second)
            self._heap[ctypes.addressof(block)] = block
            return ctypes.addressof(block)
        if service == _FREE:
            del self._heap[first]
        return 0


def word_at(buffer: ctypes.Array[ctypes.c_char]) -> int:
    return int.from_bytes(buffer.raw, sys.byteorder)


def new_word() -> ctypes.Array[ctypes.c_char]:
    """For a function to put a result in."""
    return ctypes.create_string_buffer(8)


def _socket() -> socket.socket:
    made = socket.socket(socket.AF_UNIX, socket.SOCK_SEQPACKET)
    made.settimeout(None)  # whatever default the program has set
    return made


def _request(function: int, words: list[int]) -> bytes:
    return wire.REQUEST.pack(function, len(words), 0) + struct.pack(f"<{len(words)}Q", *words)


def _caller() -> bytes:
    frame = inspect.currentframe()
    while frame and frame.f_code.co_filename.startswith((_PACKAGE, contextlib.__file__)):
        frame = frame.f_back
    return os.fsencode(f"{frame.f_code.co_filename}:{frame.f_lineno}") if frame else b""
