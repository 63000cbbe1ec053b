"""The vendor's compiler knows its intrinsics without a header. Here only a source that calls some pays for them."""

from foothill.engine.generate_pointer_calls import INTRINSIC_MACRO
from foothill.engine.pointer_calls import INTRINSICS
from foothill.toolchain.tokens import DEVICE_MARK, Source, is_name


def options_for(source: Source) -> list[str]:
    """What the preprocessor needs to supply those that the source calls and does not declare."""
    if not source.side_marks[DEVICE_MARK] and not source.find("__global__"):
        return []
    called, declared = set(), set()
    for at in source.find(*INTRINSICS):
        before = source[at - 1]
        if is_name(before) and before not in ("return", "else", "do"):
            declared.add(source[at])
        elif source[at + 1] == "(" and before not in (".", "->"):
            called.add(source[at])
    macros = [f"-D{INTRINSIC_MACRO.format(name)}" for name in sorted(called - declared)]
    return [*macros, "-include", "foothill/intrinsics.h"] if macros else []
