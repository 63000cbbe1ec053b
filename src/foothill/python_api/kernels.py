"""Kernel binaries, their kernels, and launches."""

from __future__ import annotations

import ctypes
import functools
import operator
from collections.abc import Callable, Iterator, Mapping
from typing import Any, NoReturn, SupportsIndex, TypeVar

import numpy as np

from foothill.engine import binary
from foothill.python_api import arrays, values
from foothill.python_api.c_types import POINTER, DType, Parameter, Types, as_written
from foothill.python_api.errors import Error
from foothill.python_api.streams import Stream, Work

_DYN_UBUF_SIZE = 2  # among aclrtLaunchKernelAttrId

T = TypeVar("T")


class Module(Mapping[str, "Kernel"]):
    """The kernels of a binary, by name."""

    def __init__(self, work: Work, data: bytes) -> None:
        self._work = work
        self._binary = binary.KernelBinary.from_bytes(data)
        self._kernels = {as_written(kernel.name): kernel for kernel in self._binary.kernels}
        self._types: dict[str, Types] = {}
        content = ctypes.create_string_buffer(data)
        handle = work.session.get("aclrtBinaryLoadFromData", content, len(data), 0, None)
        self._handle = work.session.own(self, handle, "aclrtBinaryUnLoad")

    def __getitem__(self, name: str) -> Kernel:
        if (kernel := self._kernels.get(as_written(str(name)))) is None:
            raise KeyError(f"there is no kernel {name!r}, only {', '.join(self._kernels)}")
        return Kernel(self, kernel, self._work.session.get("aclrtBinaryGetFunction", self._handle, kernel.name, None))

    def __iter__(self) -> Iterator[str]:
        return iter(self._kernels)

    def __len__(self) -> int:
        return len(self._kernels)

    def __repr__(self) -> str:
        return f"<Module of {', '.join(self)}>"

    def _ask_types(self, kernel: binary.Kernel, question: Callable[[Types], T]) -> T:
        image = kernel.image(kernel.kinds[-1])
        try:
            if image not in self._types:
                self._types[image] = Types(self._binary.images[image])
            return question(self._types[image])
        except Exception as error:  # elftools raises all kinds on damaged input, and reads it only when asked
            raise Error(f"cannot read the debug information of {kernel.name} in the binary: {error!r}") from error


class Kernel:
    """`kernel[blocks](arguments)` queues it on the current stream, and `kernel[blocks, stream]` on another.

    A SIMT kernel takes `[grid, block]`, each a number or a tuple. The bytes of dynamic UB may come before the stream.
    """

    def __init__(self, module: Module, kernel: binary.Kernel, handle: int) -> None:
        self._module = module
        self._work = module._work
        self._kernel = kernel
        self._handle = handle

    @property
    def name(self) -> str:
        return as_written(self._kernel.name)

    @property
    def cube_cores(self) -> int:
        """For each block."""
        return self._kernel.cube_cores

    @property
    def vector_cores(self) -> int:
        """For each block."""
        return self._kernel.vector_cores

    @property
    def tiling_keys(self) -> tuple[int, ...]:
        return self._kernel.tiling_keys

    @functools.cached_property
    def parameters(self) -> tuple[Parameter, ...]:
        parameters = self._module._ask_types(self._kernel, lambda types: types.parameters(self.name))
        if parameters is None or len(parameters) != len(self._kernel.parameters):
            raise Error(f"the binary has no debug information on the parameters of {self.name}")
        return tuple(parameters)

    def with_key(self, tiling_key: int) -> Kernel:
        """The form of it for which `TILING_KEY_IS(tiling_key)` holds."""
        if tiling_key not in self.tiling_keys:
            raise ValueError(f"{self.name} has the tiling keys {list(self.tiling_keys)}, but not {tiling_key!r}")
        handle = self._work.session.get("aclrtBinaryGetFunctionByEntry", self._module._handle, int(tiling_key), None)
        return Kernel(self._module, self._kernel.for_key(tiling_key), handle)

    def __repr__(self) -> str:
        return f"<Kernel {self.name}({', '.join(f'{each.type} {each.name}' for each in self.parameters)})>"

    def __getitem__(self, launch: Any) -> Callable[..., None]:
        settings = list(launch) if isinstance(launch, tuple) else [launch]
        count = 2 if self._kernel.max_threads else 1
        stream = settings.pop() if len(settings) > count and not isinstance(settings[-1], SupportsIndex) else None
        if not count <= len(settings) <= count + 1:
            raise TypeError(f"launch {self.name} as kernel[{'grid, block' if count > 1 else 'blocks'}](...)")
        dynamic_bytes = _word(settings[count], "dynamic UB") if len(settings) > count else 0
        sizes = [_dimensions(each) for each in settings[:count]] if count > 1 else [_word(settings[0], "blocks")]
        return functools.partial(self._launch, sizes, dynamic_bytes, stream)

    def __call__(self, *given: object, **named: object) -> NoReturn:
        raise TypeError(f"say on how many blocks to launch {self.name}, as in kernel[8](...)")

    def _launch(
        self, sizes: list[Any], dynamic_bytes: int, given_stream: Stream | None, /, *given: Any, **named: Any
    ) -> None:
        stream = self._work.stream(given_stream)
        used: list[object] = [self._module]

        def address_of(value: object, name: str) -> int:
            array = arrays.own_array(self._work, value, f"`{name}`")
            used.append(array)
            return array._address

        arguments = values.bind(self.name, [each.name for each in self.parameters], given, named)
        data = bytearray(max(1, self._kernel.argument_bytes))
        for parameter, (offset, size), value in zip(self.parameters, self._kernel.parameters, arguments, strict=True):
            data[offset : offset + size] = self._pack(parameter, value, address_of)
        packed = ctypes.create_string_buffer(bytes(data)), len(data)
        if self._kernel.max_threads:
            name, settings = "aclrtLaunchSIMTKernelWithHostArgs", [*sizes, dynamic_bytes, stream._handle, 0]
        else:
            attribute = (ctypes.c_uint32 * 5)(_DYN_UBUF_SIZE, dynamic_bytes)
            config = (ctypes.c_uint64 * 2)(ctypes.addressof(attribute), 1) if dynamic_bytes else 0
            name, settings = "aclrtLaunchKernelWithHostArgs", [*sizes, stream._handle, config]
        self._work.session.call(name, self._handle, *settings, *packed, 0, 0)
        self._work.keep(stream, used)

    def _pack(self, parameter: Parameter, value: Any, address_of: values.Addresser) -> bytes:
        name, dtype = parameter.name, parameter.dtype
        if not parameter.is_pointer:
            assert dtype is not None
            return values.pack(value, dtype, name, address_of)
        if (fields := values.fields_of(value)) is not None:
            struct = self._struct_with(fields, name) if dtype is None else dtype
            value = arrays.upload(self._work, np.frombuffer(values.pack(value, struct, name, address_of), np.uint8))
        elif isinstance(value, arrays.Array) and dtype is not None and not _fits(value.dtype, dtype):
            raise TypeError(f"`{name}` is {parameter.type}, but its array holds {value.dtype}; view() reinterprets one")
        return values.pack(value, POINTER, name, address_of)

    def _struct_with(self, fields: Mapping[str, Any], name: str) -> DType:
        """A `GM_ADDR` does not say which struct it points to, so the names of the fields decide."""
        structs = self._module._ask_types(self._kernel, lambda types: types.structs)
        shared = {path: len(fields.keys() & (dtype.names or ())) for path, dtype in structs.items()}
        nearness = {path: (count, -len(structs[path].names or ())) for path, count in shared.items() if count}
        nearest = [path for path in nearness if nearness[path] == max(nearness.values())]
        if len({structs[path] for path in nearest}) != 1:
            problem = f"fit {' and '.join(nearest)} alike" if nearest else f"are in no struct that {self.name} uses"
            raise TypeError(f"the fields of `{name}` {problem}: upload a NumPy record with card.array()")
        return structs[nearest[0]]


def _word(value: Any, name: str) -> int:
    values.pack_number(value, np.dtype(np.uint32), name)
    return operator.index(value)


def _dimensions(size: Any) -> Any:
    """A dim3."""
    extents = size if isinstance(size, tuple) else (size,)
    if not 1 <= len(extents) <= 3:
        raise TypeError(f"a grid or a block has 1 to 3 dimensions, and {size} has {len(extents)}")
    return (ctypes.c_uint32 * 3)(*[*(_word(each, "a dimension") for each in extents), 1, 1][:3])


def _fits(given: DType, wanted: DType) -> bool:
    """NumPy has no name for a type of the kernel's own, so only its size must agree."""
    return given.itemsize == wanted.itemsize if wanted.type is np.void else given == wanted
