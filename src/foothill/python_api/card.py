"""A card of one's own."""

from __future__ import annotations

import contextlib
import functools
import os
import weakref
from collections.abc import Iterable, Iterator, Mapping
from contextlib import AbstractContextManager
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Self

from numpy.typing import ArrayLike, DTypeLike

from foothill import cache
from foothill.card import process, settings_file
from foothill.card.link import Link
from foothill.card.settings import Choices, Settings
from foothill.card.wire import Disconnected
from foothill.engine import binary
from foothill.errors import UsageError
from foothill.python_api import arrays, graphs, profiles
from foothill.python_api.arrays import Array, Shape
from foothill.python_api.errors import CompileError, Error, Finding
from foothill.python_api.graphs import Graph
from foothill.python_api.kernels import Module
from foothill.python_api.profiles import Profile
from foothill.python_api.session import Session
from foothill.python_api.streams import Stream, Work
from foothill.sdk import tree
from foothill.toolchain import gnu, programs

if TYPE_CHECKING:
    from foothill.python_api.operators import Operators

File = str | os.PathLike[str]


@contextlib.contextmanager
def _public_errors() -> Iterator[None]:
    try:
        yield
    except gnu.CompileError as error:
        raise CompileError(str(error).rstrip()) from None
    except UsageError as error:
        raise Error(str(error)) from None


class Card:
    """A virtual NPU with one device. It runs in a process of its own, until it is closed or nothing refers to it.

    chip: a name that `foothill chips` lists. The default is that of `foothill run`.
    strict: an error finding raises `FindingError` at the next wait for the card. If not, it is a warning too.
    timeout: the seconds after which a kernel is ended, with a finding.
    suppressions: a file of findings to accept. The default is that of `foothill run`.
    """

    def __init__(
        self,
        chip: str | None = None,
        *,
        strict: bool = True,
        timeout: float | None = None,
        suppressions: File | None = None,
    ) -> None:
        if timeout is not None and not 0 < timeout < float("inf"):
            raise ValueError(f"`timeout` is {timeout}, but must be a positive number of seconds")
        with _public_errors(), contextlib.ExitStack() as resources:
            file = settings_file.find()
            policy = Choices(os.environ.get, file).policy(os.fspath(suppressions) if suppressions else None)
            settings = Settings.resolve(os.environ, chip, "1", file=file)
            settings = replace(settings, policy=policy, timeout_seconds=timeout)
            self._chip, self._sdk = settings.chip, tree.ensure()
            running = resources.enter_context(process.running(self._sdk, settings))
            try:
                link = resources.enter_context(contextlib.closing(Link(running.socket)))
                self._session = Session(link, strict=strict)
            except Disconnected:
                raise Error("the card did not start; `foothill doctor` may say why") from None
            self._work = Work(self._session)
            self._stop = weakref.finalize(self._session, resources.pop_all().close)

    @property
    def chip(self) -> str:
        return self._chip.name

    @property
    def cube_cores(self) -> int:
        return self._chip.cube_cores

    @property
    def vector_cores(self) -> int:
        return self._chip.vector_cores

    @property
    def findings(self) -> list[Finding]:
        """All that have raised or warned so far. You may clear the list."""
        return self._session.findings

    def __repr__(self) -> str:
        return f"<Card {self.chip}{', closed' * self._session.link.closed}>"

    def __enter__(self) -> Self:
        return self

    def __exit__(self, failure: type[BaseException] | None, *details: object) -> None:
        if failure:
            self._stop()
        self.close()

    def close(self) -> None:
        """Lets queued work end, raises what it found, and stops the card."""
        try:
            self._session.judge(self._session.settle(start_over=False))
        finally:
            self._stop()

    def compile(
        self,
        path: File,
        *,
        defines: Mapping[str, object] | None = None,
        include_dirs: Iterable[File] = (),
        simt: bool = False,
    ) -> Module:
        """Compiles the kernels of an Ascend C file for this chip. The result is kept until a source changes."""
        flags = [f"-D{name}={value}" for name, value in (defines or {}).items()] + ["--enable-simt"] * simt
        flags += [f"-I{Path(each).absolute()}" for each in include_dirs]
        with _public_errors():
            built = programs.kernel_binary(self._sdk, str(Path(path).absolute()), [f"--npu-soc={self.chip}", *flags])
        return self.load(built)

    def compile_source(
        self,
        text: str,
        *,
        defines: Mapping[str, object] | None = None,
        include_dirs: Iterable[File] = (),
        simt: bool = False,
    ) -> Module:
        """Like `compile`, for the text itself."""
        with _public_errors():
            path = cache.directory("sources") / f"{cache.digest(text)}.asc"
        cache.write_atomically(path, text)  # findings show its lines
        return self.compile(path, defines=defines, include_dirs=include_dirs, simt=simt)

    def load(self, path: File) -> Module:
        """Loads a kernel binary, as `bisheng --aicore-only` makes it."""
        try:
            return Module(self._work, binary.read_file(Path(path)))
        except binary.BadBinary as error:
            raise Error(f"{os.fspath(path)} is no kernel binary: {error}") from None

    def array(self, values: ArrayLike, dtype: DTypeLike | None = None) -> Array:
        """A copy on the card."""
        return arrays.upload(self._work, values, dtype)

    def empty(self, shape: Shape, dtype: DTypeLike = "float32") -> Array:
        """Its elements count as never written."""
        return arrays.allocate(self._work, shape, dtype)

    def empty_like(self, other: Array) -> Array:
        return self.empty(other.shape, other.dtype)

    def zeros(self, shape: Shape, dtype: DTypeLike = "float32") -> Array:
        array = self.empty(shape, dtype)
        if array.nbytes:
            self._session.call("aclrtMemset", array._address, array.nbytes, 0, array.nbytes)
        return array

    @functools.cached_property
    def ops(self) -> Operators:
        from foothill.python_api.operators import Operators  # their declarations take a moment to load

        return Operators(self._work)

    @property
    def current_stream(self) -> Stream:
        """That of this thread's innermost `with` block, or else the card's first."""
        return self._work.stream()

    def stream(self) -> Stream:
        """A new one."""
        return Stream(self._work)

    def capture(self) -> AbstractContextManager[Graph]:
        """The work in its `with` block does not run, but makes up the graph."""
        return graphs.capture(self._work)

    def profile(self) -> AbstractContextManager[Profile]:
        """Estimates the kernels that run in its `with` block. It waits for all streams before and after that."""
        return profiles.profile(self._session, self.synchronize)

    def synchronize(self) -> None:
        """Waits for all streams, and raises what was found."""
        self._session.wait("aclrtSynchronizeDevice")
        self._work.release()
