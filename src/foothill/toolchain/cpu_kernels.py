"""`__aicpu__` in a source's tokens: the definitions of kernels for the AI CPUs, and the host's declarations of them."""

from foothill.toolchain import definitions, variables
from foothill.toolchain.tokens import Source

MARK = "__aicpu__"
VISIBILITY = "protected"  # which tells the kernels from a library's other symbols


def rewrite_definitions(source: Source) -> str:
    """For a source that is compiled for the AI CPUs. foothill/cpu_kernel.h is the other half."""
    for kernel in definitions.kernels(source):
        if not any(source[at] == MARK for at in range(kernel.start, kernel.opening)):
            raise source.error(kernel.opening, f"a kernel in a source for the AI CPUs needs {MARK} beside __global__")
        if any(source[at] == "static" for at in range(kernel.start, kernel.opening)):
            raise source.error(kernel.opening, "an AI CPU kernel cannot be static, since another file launches it")
        source.replace(kernel.body, f"{{ (void)&::foothill::cpu_entry<&{definitions.own_name(source, kernel)}>;")
        source.replace(kernel.end, "return {}; }")  # the vendor's guide says that a kernel need not return
    for mark in source.find(MARK):
        _check_global(source, mark)
        source.replace(mark, f'__attribute__((visibility("{VISIBILITY}")))')
    for mark in source.find("__global__"):
        source.erase(range(mark, mark + 1))
    return source.render().replace(variables.MARK, " " * len("__gm__"))


def rewrite_declarations(source: Source) -> set[str]:
    """For any other source. Returns the names of the AI CPU kernels that it may launch."""
    names = set()
    for mark in source.find(MARK):
        head = _check_global(source, mark)
        if source[head.stop] == "{":
            raise source.error(mark, f"an {MARK} kernel can only be declared here; define it in an .aicpu file")
        opening = definitions.parameters_after(source, mark)
        names.add(plain_name(source, opening - 1))
        source.replace(mark, '__attribute__((error("an AI CPU kernel can only be launched, with <<<>>>")))')
        for at in head:
            if (source[at], source[at + 1]) == ("template", "extern"):  # the vendor's order for an instance
                source.replace(at, "extern")
                source.replace(at + 1, "template")
    return names


def plain_name(source: Source, last: int) -> str:
    """Of the name that ends at this token, without its scope and its template's arguments."""
    return source[source.angle_partner(last) - 1 if source[last] == ">" else last]


def _check_global(source: Source, mark: int) -> range:
    """Returns the declaration that the mark is in, without its body."""
    start, stop = source.statement_start(mark), mark
    while source[stop] not in ("", ";", "{"):
        stop = (source.partner(stop) if source[stop] == "(" else stop) + 1
    if not any(source[at] == "__global__" for at in range(start, stop)):
        raise source.error(mark, f"{MARK} needs __global__ beside it; other functions of an .aicpu file take no mark")
    return range(start, stop)
