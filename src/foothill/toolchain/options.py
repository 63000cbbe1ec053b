"""bisheng's command line, sorted into what each step of the build needs."""

import re
import shlex
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from foothill import chips
from foothill.errors import UsageError
from foothill.toolchain.task_types import CUBE, VECTOR, Cores

CPP_SUFFIXES = (".cpp", ".cc", ".cxx", ".C")
_PREPROCESSOR = ("-I", "-D", "-U", "-isystem", "-iquote", "-idirafter", "-include", "-imacros")
_LINKER = ("-L", "-l", "-Xlinker", "-Wl,", "-shared", "--shared", "-static-lib", "-rdynamic", "-pie", "-no-pie")
_WITH_VALUE = {*_PREPROCESSOR, "-L", "-l", "-Xlinker", "-o", "-x", "-MF", "-MT", "-MQ", "-mllvm", "-Xclang"}
_WITH_VALUE |= {"--npu-arch", "--npu-soc", "--param", "-imacros"}
# They tune or instrument the vendor's code generation, or name warnings and standards that only clang has.
_IGNORED = re.compile(r"-mllvm|-Xclang|--?cce-|--sanitizer|--asan|-W(?!all$|extra$)|-fcolor|-MP$|-MM?D$")
# The first chooses clang's runtime. The others would hide the kernels' symbols in the host's assembly from us.
_IGNORED_TOO = ("--gcc-toolchain", "-flto", "-fno-fat-lto-objects")
_CORES = {"dav-c220-cube": CUBE, "dav-c220-vec": VECTOR}
_MAX_OPTIONS_BYTES = 4 << 20  # of an @file
_NOT_BUILT = ("-E", "-S")
# Each defines a macro, and frees that much of the UB that the compiler keeps for itself on dav-3510.
_RESERVATIONS = {
    "--cce-disable-vf-stack-reserved-ubuf": ("__ASC_DISABLE_VF_STACK_RESERVED__", 6 << 10),
    "--cce-disable-asc-reserved-ubuf": ("__ASC_DISABLE_RESERVED_UBUF__", 2 << 10),
}


@dataclass
class Options:
    """A source is Ascend C by its suffix, or because the options say so. Other files go to g++ as they are."""

    inputs: list[str] = field(default_factory=list)  # files and the linker's options, in their order
    files: list[str] = field(default_factory=list)
    sources: list[str] = field(default_factory=list)
    output: str | None = None
    compile_only: bool = False
    separate: bool = False  # device code is linked with that of other files, by the final link
    static_library: bool = False
    cpu_debug: bool = False
    device_only: bool = False  # the output is a kernel binary
    core: str | None = None  # as --cce-aicore-arch names it
    mixed: bool = False  # the output is the half of mixed kernels that runs on that core
    launch_headers: str | None = None  # a directory for aclrtlaunch_*.h
    all_ascend_c: bool = False
    all_for_ai_cpus: bool = False
    cpu_libraries: list[str] = field(default_factory=list)  # the linker's options for code of the AI CPUs
    automatic_sync: bool = True
    arch: int = 2201
    simt: bool = False  # its kernels are SIMT kernels
    unreserved: dict[str, int] = field(default_factory=dict)  # bytes of UB, by macro
    common: list[str] = field(default_factory=list)  # for every pass
    host: list[str] = field(default_factory=list)
    device: list[str] = field(default_factory=list)
    wants_dependencies: bool = False
    dependency_file: str | None = None
    dependency_targets: list[str] = field(default_factory=list)

    @property
    def workspace_parameter(self) -> int | None:
        """Counted from the last. Two macros say which it is, to the launch code of ascendc_library()."""
        if self.launch_headers is None or not self._defines("HAVE_WORKSPACE"):
            return None
        return 2 if self._defines("HAVE_TILING") else 1

    @property
    def cores(self) -> Cores | None:
        """Those of the unmarked kernels in a kernel binary that is compiled for one kind of core."""
        cores = _CORES.get(self.core or "") if self.device_only else None
        if cores is None or not self.mixed:
            return cores
        vectors_for_each_cube = 1 if self._defines("__MIX_CORE_AIC_RATION__") else 2
        return Cores(cores.cube, cores.vector * vectors_for_each_cube, mixed=True)

    def _defines(self, macro: str) -> bool:
        return any(word.removeprefix("-D").partition("=")[0] == macro for word in (*self.common, *self.device))


def parse(arguments: Sequence[str]) -> Options:
    options = Options()
    scope = None  # the one side that options apply to, between -Xhost-start and its like
    for name, value in _pairs(arguments):
        words = [name] if value is None else [name, value]
        options.wants_dependencies |= name in ("-MD", "-MMD")
        if name in _NOT_BUILT:
            raise UsageError(f"unsupported: Foothill's bisheng lacks {name}")
        if name in ("-Xhost-start", "-Xaicore-start", "-Xhost-end", "-Xaicore-end"):
            scope = {"-Xhost-start": options.host, "-Xaicore-start": options.device}.get(name)
        elif _take_own_option(options, name, value or ""):
            pass
        elif name.startswith(_LINKER):
            options.inputs += words
        elif not name.startswith("-"):
            options.inputs.append(name)
            options.files.append(name)
            options.sources += [name] * name.lower().endswith((".asc", ".cce", ".aicpu", ".c", *CPP_SUFFIXES))
        elif not _IGNORED.match(name) and not name.startswith(_IGNORED_TOO):
            for_all = name.startswith((*_PREPROCESSOR, "-std=", "-O0"))
            (scope if scope is not None else options.common if for_all else options.host).extend(words)
    if not options.inputs:
        raise UsageError("no input files")
    if options.separate and options.files == options.sources and not options.static_library:
        options.compile_only = True  # with objects, it is a link that was given the compiler's options too
    if options.compile_only and options.output and len(options.sources) > 1:
        raise UsageError("-o cannot name one file for several sources with -c")
    if options.simt and options.sources and (options.arch != 3510 or options.cpu_debug):
        raise UsageError("unsupported: Foothill takes --enable-simt only with --npu-arch=dav-3510, and not in CPU mode")
    if options.separate and options.device_only:
        raise UsageError("unsupported: Foothill's bisheng lacks -dc for a kernel binary of --aicore-only")
    return options


def _take_own_option(options: Options, name: str, value: str) -> bool:
    if name == "-o":
        options.output = value
    elif name == "-c":
        options.compile_only = True
    elif name == "--enable-simt":
        options.simt = True
    elif name in _RESERVATIONS:
        options.unreserved.update([_RESERVATIONS[name]])
    elif name == "-dc":
        options.separate = True
    elif name in ("-lib", "--cce-build-static-lib"):
        options.static_library = True
    elif name.startswith("--run-mode="):
        if (mode := name.partition("=")[2]) not in ("npu", "cpu", "sim"):
            raise UsageError(f"the run mode must be npu, cpu or sim, not {mode!r}")
        options.cpu_debug = mode == "cpu"
    elif name in ("--aicore-only", "--cce-aicore-only"):
        options.device_only = True
    elif name.startswith("--cce-aicore-arch="):
        options.core = name.partition("=")[2]
    elif name in ("-cce-enable-mix", "--cce-enable-mix"):
        options.mixed = True
    elif name.startswith("--launch-headers="):
        options.launch_headers = name.partition("=")[2]
    elif name in ("-x", "--asc-aicore-lang"):
        options.all_ascend_c = value in ("", "asc", "cce")
        options.all_for_ai_cpus = value == "aicpu"
    elif re.match(r"--cce-aicpu-[Ll](?!aunch-)", name):
        options.cpu_libraries += [name.removeprefix("--cce-aicpu")] * (name != "--cce-aicpu-laicpu_api")  # built in
    elif name == "-MF":
        options.dependency_file = value
    elif name in ("-MT", "-MQ"):
        options.dependency_targets += [name, value]
    elif name == "--cce-auto-sync" or name.startswith("--cce-auto-sync="):
        options.automatic_sync = not name.endswith(("=off", "=false"))
    elif name in ("--npu-arch", "--npu-soc"):
        arch = value if name == "--npu-arch" else f"dav-{chips.find(value).arch}"
        known = {f"dav-{number}": number for number in chips.ARCHITECTURES}
        if arch not in known:
            raise UsageError(f"unsupported: Foothill builds kernels for {', '.join(known)}, but not for {arch}")
        options.arch = known[arch]
    else:
        return False
    return True


def _pairs(arguments: Sequence[str]) -> Iterator[tuple[str, str | None]]:
    """Each option with its value, whether that is joined to it or follows it."""
    words = iter([word for argument in arguments for word in _expanded(argument)])
    for word in words:
        if word in _WITH_VALUE:
            value = next(words, None)
            if value is None:
                raise UsageError(f"{word} needs a value")
            yield word, value
        elif joined := re.fullmatch(r"(--npu-arch|--npu-soc)=(.*)|(-o|-x|-M[FTQ])(.+)", word):
            yield joined[1] or joined[3], joined[2] if joined[1] else joined[4]
        else:
            yield word, None


def _expanded(argument: str) -> list[str]:
    if not argument.startswith("@"):
        return [argument]
    try:
        with Path(argument[1:]).open("rb") as file:
            text = file.read(_MAX_OPTIONS_BYTES + 1)
        if len(text) > _MAX_OPTIONS_BYTES:
            raise ValueError(f"it has more than {_MAX_OPTIONS_BYTES >> 20} MiB")
        return shlex.split(text.decode("utf-8-sig", "surrogateescape"))
    except (OSError, ValueError) as error:
        raise UsageError(f"cannot read the options in {argument[1:]}: {error}") from None
