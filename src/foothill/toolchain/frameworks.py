"""A device pass without PyTorch's and Python's headers, which would cost it as much time as they cost the host's.

Host code goes with them, since it may need them. The result is only a shortcut: if it does not compile and link, as
when a kernel uses a framework's type, the whole source is compiled.
"""

import codecs
import re
from collections.abc import Iterator

from foothill.toolchain import inference, variables
from foothill.toolchain.tokens import DEVICE_MARK, FRAMEWORK_HEADER, Source

_NAMESPACES = {"at", "at_npu", "c10", "c10_npu", "c10d", "caffe2", "py", "pybind11", "torch", "torch_npu"}
_PYTHON_NAME = re.compile(r"_?Py[A-Z_]\w*")
_DEVICE_WORDS = {"__global__", variables.MARK}
_UNNAMED_SCOPE = re.compile(r"(\{anonymous\}|<unnamed>)::")
_SIGNATURE = re.compile(r"foothill::signature\(\) \[with Function = .*?; Function\* kernel = (.*?)\]\"")


def are_in(source: Source) -> bool:
    return any(_is_dropped(region.path) for region in source.regions)


def left_out(source: Source, host_assembly: str) -> Source:
    """What is left of a source. Its launches are gone, so it names the instances that the host's pass launches."""
    spans = [(region.start, region.end, "\n") for region in source.regions if _is_dropped(region.path)]
    marks = source.side_marks[DEVICE_MARK]
    for declaration in _declarations(source, range(len(source.tokens))):
        if marks.isdisjoint(declaration) and _is_for_the_host(source, declaration):
            tokens = source.tokens[declaration.start : declaration.stop]
            spans += [
                (each.start, each.start + len(each.text), "\n" * each.text.count("\n"))
                for each in tokens
                if not _is_directive(each.text)
            ]
    parts: list[str] = []
    position = 0
    for start, end, filling in sorted(spans):
        if start >= position:
            parts += source.text[position:start], filling
            position = end
    return Source("".join([*parts, source.text[position:], *_instances(host_assembly)]))


def _is_dropped(path: str) -> bool:
    """torch-npu brings CANN's headers too, and the SDK's may include those."""
    return bool(FRAMEWORK_HEADER.search(path)) and "/acl/" not in path


def _is_directive(token: str) -> bool:
    return token.lstrip().startswith("#")


def _declarations(source: Source, scope: range) -> Iterator[range]:
    """Those at the level of a namespace."""
    start = at = scope.start
    while at < scope.stop:
        word = source[at]
        if word == "{":
            head, end = [source[each] for each in range(start, at)], source.partner(at)
            if "namespace" in head or (head[:1] == ["extern"] and len(head) == 2):
                yield from _declarations(source, range(at + 1, end))
                start = end + 1
            elif _is_function(source, range(start, at)) and source[end + 1] not in (",", "{", "catch"):
                yield range(start, end + 1)
                start = end + 1
            at = end
        elif word in ("(", "["):
            at = source.partner(at)
        elif word == ";" or (at == start and _is_directive(word)):
            yield range(start, at + 1)
            start = at + 1
        at += 1


def _outline(source: Source, declaration: range) -> list[str]:
    stop = next((at for at in declaration if source[at] == "{"), declaration.stop)
    return [source[at] for at in inference.outline(source, range(declaration.start, stop))]


def _is_function(source: Source, declaration: range) -> bool:
    return "(" in _outline(source, declaration)


def _is_for_the_host(source: Source, declaration: range) -> bool:
    """On a card, device code cannot call a function that is neither marked nor constexpr."""
    if any(source[at] in _DEVICE_WORDS for at in declaration):
        return False
    if _is_function(source, declaration) and {"constexpr", "typedef"}.isdisjoint(_outline(source, declaration)):
        return True
    return any(_names_a_framework(source, at) for at in declaration)


def _names_a_framework(source: Source, at: int) -> bool:
    if source[at] in _NAMESPACES:
        return source[at + 1] == "::" or source[at - 1] == "namespace" or source[at - 3] == "namespace"
    return bool(_PYTHON_NAME.fullmatch(source[at]))


def _instances(assembly: str) -> Iterator[str]:
    """From the signatures of foothill/prelude.h."""
    whole_strings = re.sub(r'"\n\t\.(ascii|string)\t"', "", assembly)
    for number, kernel in enumerate(_SIGNATURE.findall(whole_strings)):
        if "<" in kernel:
            name = _UNNAMED_SCOPE.sub("", codecs.decode(kernel, "unicode_escape"))
            yield f"\n__attribute__((used)) static auto foothill_instance_{number} = &{name};"
