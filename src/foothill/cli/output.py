"""Standard streams that outlast their reader, so that `| head` costs neither a report nor the exit status."""

import io
import sys
from typing import Any, TextIO


class _Outlet(io.FileIO):
    def write(self, data: Any) -> int:
        try:
            return super().write(data)
        except BrokenPipeError:
            return len(data)


def outlast_readers() -> None:
    sys.stdout, sys.stderr = _reopened(sys.stdout), _reopened(sys.stderr)


def _reopened(stream: TextIO) -> TextIO:
    if not stream or stream not in (sys.__stdout__, sys.__stderr__):  # closed, or a caller's own
        return stream
    outlet = _Outlet(stream.fileno(), "w", closefd=False)
    return io.TextIOWrapper(outlet, stream.encoding, stream.errors, line_buffering=True)
