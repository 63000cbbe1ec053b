"""Launches with a grid of threads, or with dynamic UB."""

import math
from dataclasses import replace

from foothill.abi.ctype import U32, Address, Const, Out, Size, register
from foothill.abi.structs import Struct, StructType
from foothill.api.headers import acl_rt
from foothill.api.kernels import (
    LaunchConfig,
    Placeholder,
    configured,
    function_at,
    gathered,
    launch_header,
    nonempty,
    placeholders_at,
)
from foothill.runtime.embedded import EmbeddedBinaries
from foothill.runtime.kernel import CoreFunction
from foothill.runtime.launch import Arguments, HostArguments, Shape
from foothill.runtime.stream import Stream
from foothill.runtime.thread import Thread


class Dimensions(Struct):
    """foothill/dim3.h defines it, since C++ gives it a constructor."""

    x: U32
    y: U32
    z: U32


Dimensions.layout = StructType.of(Dimensions, "dim3")
register(Dimensions, Dimensions.layout)
for _header in acl_rt, launch_header:
    _header.define('#include "foothill/dim3.h"')


def _submit(
    thread: Thread,
    function: CoreFunction,
    sizes: tuple[Dimensions, Dimensions | None, int],
    arguments: Arguments,
    stream: Stream | None,
    cfg: Out[LaunchConfig] | None = None,
) -> None:
    grid, block, dynamic_bytes = sizes
    blocks, threads = (grid.x, grid.y, grid.z), (block.x, block.y, block.z) if block else None
    shape = Shape(blocks, threads, dynamic_bytes) if threads else Shape(dynamic_bytes=dynamic_bytes)
    task = function.launch(thread, math.prod(blocks), arguments, shape)
    thread.stream(stream).submit(thread, configured(task, cfg))


@launch_header.function("foothillLaunchShaped")
def launch(
    thread: Thread,
    binary: Const[Address],
    signature: str,
    grid: Dimensions,
    block: Out[Dimensions] | None,
    dynamic_bytes: Size,
    stream: Stream | None,
    arguments: Const[Address],
    size: Size,
) -> None:
    """Like foothillLaunch. Only a SIMT kernel has a `block`."""
    thread.site = replace(thread.site, callee="", generated=1)
    target = thread.stream(stream)
    function = thread.process.part(EmbeddedBinaries).function(thread, binary, signature)
    sizes = grid, block.get() if block else None, dynamic_bytes
    _submit(thread, function, sizes, HostArguments.read(thread, arguments, size), target)


@acl_rt.function("aclrtLaunchSIMTKernelWithHostArgs")
def launch_with_host_arguments(
    thread: Thread,
    func: Address,
    grid_dim: Dimensions,
    block_dim: Dimensions,
    dyn_ubuf_size: Size,
    stream: Stream | None,
    cfg: Out[LaunchConfig] | None,
    host_args: Address,
    args_size: Size,
    place_holder_array: Out[Placeholder] | None,
    place_holder_num: Size,
) -> None:
    """`func` is a function handle or a kernel's symbol."""
    placeholders = placeholders_at(place_holder_array, place_holder_num, "placeHolderArray")
    arguments = nonempty(HostArguments.read(thread, host_args, args_size, *placeholders))
    _submit(thread, function_at(thread, func), (grid_dim, block_dim, dyn_ubuf_size), arguments, stream, cfg)


@acl_rt.function("aclrtLaunchSIMTKernelWithArgsArray")
def launch_with_array(
    thread: Thread,
    func: Address,
    grid_dim: Dimensions,
    block_dim: Dimensions,
    dyn_ubuf_size: Size,
    stream: Stream | None,
    cfg: Out[LaunchConfig] | None,
    args: Out[Address | None] | None,
) -> None:
    """`func` is a function handle or a kernel's symbol, and `args` has the address of each argument."""
    function = function_at(thread, func)
    _submit(thread, function, (grid_dim, block_dim, dyn_ubuf_size), gathered(thread, function, args), stream, cfg)
