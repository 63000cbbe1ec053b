"""What the runtime can do inside a client process."""

from collections.abc import Callable, Sequence
from typing import NamedTuple, Protocol

# Calls a function of the client, on the thread that is making the current call. Returns its result register.
Invoker = Callable[[int, Sequence[int]], int]


class HostMemory(Protocol):
    """The ordinary memory of a client. A bad address raises AclError."""

    def read(self, address: int, size: int) -> bytes: ...
    def write(self, address: int, data: bytes) -> None: ...
    def transfer(self, local: int, remote: int, size: int, *, to_client: bool) -> None: ...


class Services(NamedTuple):
    """Addresses of functions in the client, in the order of sdk/client/services.cpp."""

    calloc: int
    free: int
    getenv: int
    pthread_self: int
    protect: int  # like mprotect, for pages whose faults we handle
    start_thread: int
    stop_here: int  # does nothing, but gdb has a breakpoint there
    new_array: int  # for what the program frees with delete[]; 0 from the libraries of an older release
    close: int
