"""Rewrites what g++ lacks: kernel marks, `<<<>>>`, printf and traps. foothill/prelude.h is the other half."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from foothill.toolchain import arrays, cpu_kernels, definitions, task_types, threads, variables
from foothill.toolchain.definitions import WORKSPACE_MARK, Definition, Kernels, arguments_of, name_ending_at
from foothill.toolchain.launchers import Launcher
from foothill.toolchain.task_types import Cores, Pass, TaskType
from foothill.toolchain.tokens import Source, is_name

_DEFAULT_TILING = "__foothill_default_tiling__"
_TILING_STRUCT = "__foothill_tiling_struct__"
_MARKS_WITH_ARGUMENTS = ("__mix__", "__schedmode__", _DEFAULT_TILING, task_types.DEFAULT_MARK, task_types.KEYED_MARK)
_SIMD_SETTINGS = 3  # between <<< and >>>
_BARE_MARKS = ("__global__", "__vector__", "__cube__", task_types.KEY_MARK)


@dataclass(frozen=True)
class Plan:
    """What the passes of one file share."""

    inferred: Mapping[str, Cores] = field(default_factory=dict)  # for the unmarked kernels, by name
    with_launchers: bool = False
    workspace: int | None = None  # which parameter, from the end, holds the system's workspace and then the user's
    separate: bool = False  # its device code will be linked with that of other files
    cpu_debug: bool = False  # the program chooses the cores and the tiling key at each launch
    split_cores: bool = True  # if not, each block is one core with both units, however the kernel is marked
    simt: bool = False
    unreserved_bytes: int = 0


@dataclass(frozen=True)
class Rewritten:
    text: str
    passes: set[Pass]  # the device passes that the file's kernels need
    launchers: list[Launcher]
    variables: list[str]  # the names of the device variables that it defines
    visible_variables: list[str]  # those, and the ones that it takes from other files


def rewrite(source: Source, current: Pass, plan: Plan, names: Sequence[str] = ()) -> Rewritten:
    """A device pass needs the `names` of the variables that were visible to the host's pass."""
    arrays.rewrite(source)
    on_cpu = cpu_kernels.rewrite_declarations(source)
    for index, token in enumerate(source.tokens):
        if token.text == "<<<" and source[index - 1] != "operator":
            _rewrite_launch(source, index, on_cpu, plan.simt)
        elif token.text in ("asm", "__asm__", "__asm"):
            _rewrite_trap(source, index)
        elif token.text == WORKSPACE_MARK:
            source.erase(range(index, index + 1))
        elif token.text == "printf" and current is not Pass.HOST:
            _rewrite_printf(source, index)
        elif token.text == "main" and current is not Pass.HOST:
            source.replace(index, "foothill_main")  # so that the host's code is dropped before it is optimized
    kernels = Kernels(source)
    _name_tiling_structs(source, kernels)
    passes: set[Pass] = set()
    launchers: dict[str, Launcher] = {}
    for kernel in kernels.all:
        task_type = task_types.of(source, kernel, kernels, plan.inferred.get(kernel.name), lenient=plan.cpu_debug)
        if not plan.split_cores:
            task_type = TaskType(task_types.VECTOR, dict.fromkeys(task_type.keys, task_types.VECTOR))
        needed = {Pass.CUBE, Pass.VECTOR} if plan.cpu_debug else task_type.passes
        passes |= needed
        launcher = _launcher(source, kernel) if plan.with_launchers and current is Pass.HOST else None
        _rewrite_kernel(source, kernel, current, task_type if current in needed else None, plan)
        if launcher and launchers.setdefault(launcher.name, launcher) is launcher:
            source.replace(kernel.end, f"}} {launcher.definition}")
    if current is not Pass.HOST:
        threads.check_bounds(source)
        threads.end_laps(source, plan.simt)
    threads.erase_marks(source)
    for index in source.find(*_BARE_MARKS):
        source.erase(range(index, index + 1))
    for index in source.find(*_MARKS_WITH_ARGUMENTS):
        source.erase(range(index, max(index, arguments_of(source, index).stop) + 1))
    if current is Pass.HOST and not plan.cpu_debug:  # such code often compiles only where __NPU_ARCH__ is defined
        for body in filter(None, definitions.device_bodies(source)):
            source.erase(body)
            source.replace(body.stop, "__builtin_trap(); }")

    declared = variables.declarators(source) if current is Pass.HOST and (passes or plan.separate) else []
    defined = [each.full_name for each in declared if each.defines]
    visible = [each.full_name for each in declared] if plan.separate else defined
    if current is Pass.HOST:
        ending = variables.host_symbols(defined)
    else:
        ending = variables.redirect(source, names) + ("" if plan.separate else variables.table(names))
    text = source.render().replace(variables.MARK, " " * len("__gm__"))  # in system headers too, which have no tokens
    return Rewritten(text + ending, passes, list(launchers.values()), defined, visible)


def _rewrite_launch(source: Source, opening: int, on_cpu: set[str], simt: bool) -> None:
    """`on_cpu` has the names of the AI CPU kernels."""
    closing, at = None, opening + 1
    while source[at] not in ("", ";", "<<<", ")", "]", "}"):  # the last `>>>(`, since a template may end so too
        if [source[at + step] for step in range(4)] == [">", ">", ">", "("]:
            closing = at
        at = (source.partner(at) if source[at] in ("(", "[", "{") else at) + 1
    if closing is None:
        raise source.error(opening, "this '<<<' needs '>>>' and then the kernel's arguments")
    first = name_ending_at(source, opening - 1).start
    before, after = ("::foothill::OnCpu(", ")") if cpu_kernels.plain_name(source, opening - 1) in on_cpu else ("", " ")
    listed, launch = range(opening + 1, closing), "::foothill::ShapedLaunch"
    tag = f"{launch}::kSimt, " * (not before and (simt or len(source.split(listed)) > _SIMD_SETTINGS))
    source.replace(first, f"({launch}({tag}{source.spell(listed)}), {before}{source[first]}")
    source.erase(range(opening, closing + 3))
    source.replace(closing, after)
    source.replace(source.partner(closing + 3), "), ::foothill::Launch::status())")


def _rewrite_trap(source: Source, index: int) -> None:
    opening = index + 1 + (source[index + 1] in ("volatile", "__volatile__"))
    if source[opening] == "(" and source[opening + 1].strip('"; ').lower() == "trap":
        source.erase(range(index, source.partner(opening) + 1))
        source.replace(index, "::foothill::trap()")


def _rewrite_printf(source: Source, index: int) -> None:
    """A call to any printf becomes one to the engine's. Declarations and members keep their name."""
    name = name_ending_at(source, index)
    before = source[name.start - 1]
    is_call = source[index + 1] == "(" and before not in (".", "->")
    is_declaration = is_name(before) and before not in ("return", "else", "do")
    if is_call and not is_declaration and {source[at] for at in name} <= {"::", "std", "AscendC", "printf"}:
        source.erase(name)
        source.replace(index, "::foothill::print")


def _launcher(source: Source, kernel: Definition) -> Launcher | None:
    """Templates have none, since a C function cannot choose their arguments."""
    if any(source[index] == "template" for index in range(kernel.start, kernel.opening)):
        return None
    parts = source.split(range(kernel.opening + 1, kernel.closing))
    parameters = [source.spell(part).partition("=")[0] for part in parts]
    return Launcher(kernel.name, [each for each in parameters if each != "void"])


def _name_tiling_structs(source: Source, kernels: Kernels) -> None:
    """GET_TILING_DATA need not follow the REGISTER_TILING_DEFAULT that it depends on, nor be in its scope."""
    for index in source.find(_TILING_STRUCT):
        kernel = kernels.around(index)
        marks = kernels.marks_for(kernel, _DEFAULT_TILING) if kernel else []
        marks = marks[:1] or source.find(_DEFAULT_TILING)
        structs = {source.spell(arguments_of(source, mark)) for mark in marks}
        if len(structs) != 1:
            message = "GET_TILING_DATA needs one struct from REGISTER_TILING_DEFAULT"
            raise source.error(index, f"{message}; or name the struct with GET_TILING_DATA_WITH_STRUCT")
        source.replace(index, structs.pop())


def _rewrite_kernel(source: Source, kernel: Definition, current: Pass, task_type: TaskType | None, plan: Plan) -> None:
    """On the host, the body becomes a launch. In a pass that gives it a `task_type`, it enrols the kernel."""
    listed = range(kernel.opening + 1, kernel.closing)
    is_empty = source.spell(listed) == "void"
    parameters = [] if is_empty else definitions.parameter_names(source, kernel.opening, kernel.closing)
    types = ", ".join(f"decltype({name}){pack}" for name, pack in parameters)
    identity = f"void({types}), &{definitions.own_name(source, kernel)}"
    if task_type is None:
        source.erase(range(kernel.body + 1, kernel.end))
        if current is Pass.HOST:
            call = f"::foothill::launch<{identity}>({', '.join(name + pack for name, pack in parameters)})"
            source.replace(kernel.body, f"{{ [[maybe_unused]] bool foothill_launcher; {call};")  # see cli/gdb/
        return
    modes = [source.spell(arguments_of(source, at)) for at in source.find_in(kernel.tokens, "__schedmode__")]
    keyed = [word for key, cores in task_type.keys.items() for word in (f"{key}u", f"{cores.packed}u")]
    most = threads.bound(source, range(kernel.start, kernel.body)) if plan.simt else "0"
    mode = f"({modes[0] if modes else 0})"
    traits = ", ".join([f"{task_type.default.packed}u", mode, most, str(plan.unreserved_bytes), *keyed])
    prologue = f"(void)::foothill::enrolled<{identity}, {traits}>;"
    named = zip(source.split(listed), parameters, strict=False)
    workspaces = [name for part, (name, _) in named if any(source[at] == WORKSPACE_MARK for at in part)]
    if plan.workspace and parameters:
        workspaces.append(parameters[-min(plan.workspace, len(parameters))][0])
    for name in workspaces[:1]:
        prologue += f" ::AscendC::SetSysWorkspaceForce((uint8_t*){name});"
        prologue += f" {name} = (decltype({name}))::AscendC::GetUserWorkspace((uint8_t*){name});"
    source.replace(kernel.body, f"{{ {prologue}")
