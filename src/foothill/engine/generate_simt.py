"""The regular families of the SIMT API: one function for each type, rounding mode or comparison."""

import re
from collections.abc import Iterator

_SIMT = "::foothill::simt::"
_LINE = "FOOTHILL_LINE"
_GENERIC = "template <class T> "

_SHORT_VECTORS = {"char": "signed char", "short": "short", "int": "int", "long": "long", "longlong": "long long"}
_SHORT_VECTORS |= {
    f"u{name}": f"unsigned {element.removeprefix('signed ')}" for name, element in _SHORT_VECTORS.items()
}
_SHORT_VECTORS["float"] = "float"

_WORDS = ("int32_t", "uint32_t", "int64_t", "uint64_t")
_ATOMICS = {
    **dict.fromkeys(("add", "sub", "exch", "max", "min", "cas"), (*_WORDS, "float")),
    **dict.fromkeys(("and", "or", "xor"), _WORDS),
    **dict.fromkeys(("inc", "dec"), ("uint32_t", "uint64_t")),
}
_SHUFFLES = {"": ("kShuffle", "int32_t"), "_up": ("kUp", "uint32_t"), "_down": ("kDown", "uint32_t")}
_SHUFFLES["_xor"] = "kXor", "int32_t"
_REDUCTIONS = ("Add", "Max", "Min")

# By the names that conversions call them.
_INTEGERS = {"int": "int", "uint": "unsigned", "ll": "long long", "ull": "unsigned long long"}
_NUMBERS = _INTEGERS | {"float": "float", "half": "half", "bfloat16": "bfloat16_t"}
_ROUNDINGS = ("rn", "rz", "rd", "ru", "rna")

_UNARY = {name: f"{name}f(x)" for name in "cos sin tanh exp exp2 exp10 log log2 log10 sqrt rsqrt".split()}
_UNARY |= {name: f"{name}f(x)" for name in "floor rint ceil trunc".split()} | {"rcp": "1 / x"}
_RELATIONS = {"eq": "x == y", "ne": "x < y || x > y", "le": "x <= y", "ge": "x >= y", "lt": "x < y", "gt": "x > y"}
_ARITHMETIC = {  # the name for one value, with {} where that for two has x2
    "__hadd{}": ("xy", "x + y"),
    "__hsub{}": ("xy", "x - y"),
    "__hmul{}": ("xy", "x * y"),
    "__hdiv{}": ("xy", "x / y"),
    "__hneg{}": ("x", "-x"),
    "__habs{}": ("x", "fabsf(x)"),
    "__hmax{}": ("xy", f"{_SIMT}larger(x, y)"),
    "__hmin{}": ("xy", f"{_SIMT}smaller(x, y)"),
    "__hmax{}_nan": ("xy", "x != x ? x : y != y ? y : __hmax(x, y)"),
    "__hmin{}_nan": ("xy", "x != x ? x : y != y ? y : __hmin(x, y)"),
    "__hfma{}": ("xyz", f"{_SIMT}fused(x, y, z)"),
    "__hfma{}_relu": ("xyz", "__hmax_nan(__hfma(x, y, z), decltype(x)(0))"),
}
_CONSTANTS = {  # the bits of a half, and of a bfloat16
    "INF": (0x7C00, 0x7F80),
    "MAX_NORMAL": (0x7BFF, 0x7F7F),
    "MIN_DENORM": (1, 1),
    "NAN": (0x7FFF, 0x7FFF),
    "NEG_ZERO": (0x8000, 0x8000),
    "ONE": (0x3C00, 0x3F80),
    "ZERO": (0, 0),
}

# The functions of namespace Simt that are C's for float, apart from their capital letter.
_OLDER_MATH = {
    "x": "Tan Tanh Tanpi Atan Atanh Cos Cosh Cospi Asin Acos Acosh Sin Sinh Sinpi Asinh Exp Exp2 Exp10 Expm1 Sqrt "
    "Log Log2 Log10 Log1p Logb Cbrt Rcbrt Erf Erfc Erfinv Erfcinv Erfcx Tgamma Lgamma Normcdf NearbyInt Round Rint "
    "Rsqrt Floor Ceil Trunc",
    "xy": "Atan2 Hypot Rhypot Pow Fdim Remainder CopySign NextAfter",
}


def headers() -> dict[str, str]:
    """By their paths."""
    parts = {
        "short_vectors": _short_vectors(),
        "atomic_overloads": (_atomic(name, type) for name, types in _ATOMICS.items() for type in types),
        "warp_overloads": _warp_overloads((*_WORDS, "float"), ("int32_t", "uint32_t", "float")),
        "conversions": ['#include "foothill/simt/arithmetic.h"', *_conversions("float")],
        "extrema": _extrema(),
        "half_functions": _sixteen_bits("half", "half2", "half2"),
        "bfloat16_functions": _sixteen_bits("bfloat16", "bfloat162", "bfloat16x2_t"),
        "older_names": ["namespace AscendC::Simt {", *_older_names(), "}"],
    }
    return {f"foothill/simt/{name}.h": "\n".join(rows) + "\n" for name, rows in parts.items()}


def _function(result: str, name: str, parameters: str, value: str) -> str:
    return f"FOOTHILL_INLINE {result} {name}({parameters}) {{ return {value}; }}"


def _each(type: str, names: str) -> str:
    return ", ".join(f"{type} {name}" for name in names)


def _short_vectors() -> Iterator[str]:
    for name, element in _SHORT_VECTORS.items():
        for parts in "xy", "xyzw":
            vector, listed = f"{name}{len(parts)}", ", ".join(parts)
            yield f"struct alignas({len(parts)} * sizeof({element})) {vector} {{ {element} {listed}; }};"
            yield _function(vector, f"make_{vector}", _each(element, parts), f"{{{listed}}}")
    yield "namespace foothill::simt {\ntemplate <class T> struct alignas(2 * sizeof(T)) Pair { T x, y; };"
    for sign in "+-*/":
        value = f"{{x.x {sign} y.x, x.y {sign} y.y}}"
        yield _GENERIC + _function("Pair<T>", f"operator{sign}", _each("Pair<T>", "xy"), value)
        yield _GENERIC + _function("Pair<T>&", f"operator{sign}=", "Pair<T>& x, Pair<T> y", f"x = x {sign} y")
    yield f"}}\nusing half2 = {_SIMT}Pair<half>;\nusing bfloat16x2_t = {_SIMT}Pair<bfloat16_t>;"


def _atomic(operation: str, type: str, name: str = "") -> str:
    name = name or f"asc_atomic_{operation}"
    if operation == "cas":
        parameters, value = f"{type} compare, {type} val", "compare_and_swap(address, compare, val)"
    else:
        parameters, value = f"{type} val", f'update<{_SIMT}{operation.title()}>("{name}", address, val)'
    return _function(type, name, f"{type}* address, {parameters}", _SIMT + value)


def _shuffle(name: str, kind: str, type: str) -> str:
    operation, lane = _SHUFFLES[kind]
    value = f'{_SIMT}shuffle("{name}", {_SIMT}Operation::{operation}, var, lane, width, line)'
    return _function(type, name, f"{type} var, {lane} lane, int32_t width = warpSize, {_LINE}", value)


def _reduction(name: str, operation: str, type: str) -> str:
    return _function(type, name, f"{type} val, {_LINE}", f'{_SIMT}reduce<{_SIMT}{operation}>("{name}", val, line)')


def _warp_overloads(shuffled: tuple[str, ...], reduced: tuple[str, ...]) -> Iterator[str]:
    yield from (_shuffle(f"asc_shfl{kind}", kind, type) for type in shuffled for kind in _SHUFFLES)
    yield from (_reduction(f"asc_reduce_{each.lower()}", each, type) for type in reduced for each in _REDUCTIONS)


def _conversion(source: str, target: str, mode: str) -> str:
    """From a type to itself, it rounds to a whole number."""
    wide = "x" if source in _INTEGERS else "float(x)"
    function = "to_whole" if source == target else f"rounded<{_NUMBERS[target]}>"
    value = f"{_SIMT}{function}({wide}, {_SIMT}Rounding::{mode})"
    return _function(_NUMBERS[target], f"__{source}2{target}_{mode}", f"{_NUMBERS[source]} x", value)


def _conversions(real: str) -> Iterator[str]:
    pairs = [(real, real), *((real, each) for each in _INTEGERS), *((each, real) for each in _INTEGERS)]
    pairs += [("float", real)] * (real != "float") + [("half", real), (real, "half")] * (real == "bfloat16")
    return (_conversion(source, target, mode) for source, target in pairs for mode in _ROUNDINGS)


def _extrema() -> Iterator[str]:
    integers = [sign + name for name in ("char", "short", "int", "long", "long long") for sign in ("", "unsigned ")]
    named = [("", type) for type in (*integers, "float")] + [(name, _INTEGERS[name]) for name in ("ll", "ull")]
    for prefix, type in *named, ("u", "unsigned"):
        for name, function in ("max", "larger"), ("min", "smaller"):
            yield "constexpr " + _function(type, prefix + name, _each(type, "xy"), f"{_SIMT}{function}(x, y)")


def _sixteen_bits(one: str, two: str, pair: str) -> Iterator[str]:
    """`one` and `two` are what the functions' names call a value and a `pair`."""
    type, is_half = _NUMBERS[one], one == "half"

    def for_pairs(name: str, single: str, operands: str) -> str:
        parts = (f"{single}({', '.join(f'{each}.{part}' for each in operands)})" for part in "xy")
        return _function(pair, name, _each(pair, operands), f"{{{', '.join(parts)}}}")

    for name, bits in _CONSTANTS.items():
        yield f"#define ASCRT_{name}_{'FP16' if is_half else 'BF16'} __ushort_as_{one}({bits[not is_half]:#x})"
    yield "constexpr " + _function(type, f"__ushort_as_{one}", "unsigned short x", f"__builtin_bit_cast({type}, x)")
    yield from _conversions(one)
    yield from [_conversion("float", one, "ro")] * is_half
    for mode in *_ROUNDINGS, *["ro"] * is_half:
        value = f"{{__float2{one}_{mode}(x.x), __float2{one}_{mode}(x.y)}}"
        yield _function(pair, f"__float22{two}_{mode}", "float2 x", value)
    for name, value in _UNARY.items():
        yield _function(type, f"h{name}", f"{type} x", value)
        yield for_pairs(f"h2{name}", f"h{name}", "x")
    for name, (operands, value) in _ARITHMETIC.items():
        yield _function(type, name.format(""), _each(type, operands), value)
        yield for_pairs(name.format("x2"), name.format(""), operands)
    yield _function("bool", "__hisnan", f"{type} x", "x != x")
    yield _function("bool", "__hisinf", f"{type} x", "__builtin_isinf(float(x))")
    yield for_pairs("__isnanx2", "__hisnan", "x")
    yield from _comparisons(type, pair)
    yield from _rearrangements(one, two, pair)
    yield from (_atomic(name, type) for name in ("add", "max", "min"))
    yield from (_atomic(name, pair) for name in ("add", "sub", "exch", "max", "min", "cas"))
    yield from _warp_overloads((type, pair), (type,) * is_half)


def _comparisons(type: str, pair: str) -> Iterator[str]:
    """With the suffix u, one holds for NaN too. The documentation says so of half's plain __hne as well."""
    for name, ordered in _RELATIONS.items():
        for suffix, test in ("", ordered), ("u", f"x != x || y != y || {ordered}"):
            stem, both = f"__h{name}{suffix}", _each(pair, "xy")
            low, high = (re.sub("[xy]", rf"\g<0>.{part}", f"({test})") for part in "xy")
            yield _function("bool", stem, _each(type, "xy"), "x != y" if (stem, type) == ("__hne", "half") else test)
            yield _function("bool", f"__hb{name}{suffix}x2", both, f"{low} && {high}")
            yield _function(pair, f"{stem}x2", both, f"{{{low}, {high}}}")
            yield _function("unsigned", f"{stem}x2_mask", both, f"{low} * 0xffffu | {high} * 0xffff0000u")


def _rearrangements(one: str, two: str, pair: str) -> Iterator[str]:
    type = _NUMBERS[one]
    yield _function(type, f"__float2{one}", "float x", "x")
    yield _function("float", f"__{one}2float", f"{type} x", "x")
    yield _function(pair, f"__floats2{two}_rn", _each("float", "xy"), "{x, y}")
    yield _function(pair, "__lowhigh2highlow", f"{pair} x", "{x.y, x.x}")
    for name in f"make_{two}", f"__halves2{two}":
        yield _function(pair, name, _each(type, "xy"), "{x, y}")
    for name, part in ("low", "x"), ("high", "y"):
        yield _function("float", f"__{name}2float", f"{pair} x", f"x.{part}")
        yield _function(type, f"__{name}2{one}", f"{pair} x", f"x.{part}")
        yield _function(pair, f"__{name}2{two}", f"{pair} x", f"{{x.{part}, x.{part}}}")
        yield _function(pair, f"__{name}s2{two}", _each(pair, "xy"), f"{{x.{part}, y.{part}}}")
    if one == "bfloat16":
        yield _function(pair, f"__float2{two}_rn", "float x", "{x, x}")
        yield _function(pair, f"__{one}2{two}", f"{type} x", "{x, x}")
        yield _function("float2", f"__{two}2float2", f"{pair} x", "{x.x, x.y}")


def _older_names() -> Iterator[str]:
    def generic(result: str, name: str, parameters: str, value: str) -> str:
        return _GENERIC + _function(result, name, parameters, value)

    for operands, names in _OLDER_MATH.items():
        for name in names.split():
            yield generic("T", name, _each("T", operands), f"{name.lower()}f({', '.join(operands)})")
    for name, function in ("Mod", "fmodf"), ("Max", f"{_SIMT}larger"), ("Min", f"{_SIMT}smaller"):
        yield generic("T", name, "T x, T y", f"{function}(x, y)")
    yield generic("T", "Fma", _each("T", "xyz"), f"{_SIMT}fused(x, y, z)")
    for name in "IsFinite", "IsNan", "IsInf":
        yield generic("bool", name, "T x", f"__builtin_{name.lower()}(float(x))")
    for name, sign in ("Clz", "signed"), ("Ffs", "signed"), ("Popc", "unsigned"):
        yield generic("int32_t", name, "T x", f"__{name.lower()}(std::make_{sign}_t<T>(x))")
    yield generic("T", "Brev", "T x", "__brev(x)")
    yield generic("T", "BytePerm", _each("T", "xyz"), "__byte_perm(x, y, z)")
    yield from (_GENERIC + _atomic(each, "T", f"Atomic{each.title()}") for each in _ATOMICS)
    yield from (_GENERIC + _shuffle(f"WarpShfl{kind[1:].title()}Sync", kind, "T") for kind in _SHUFFLES)
    yield from (_GENERIC + _reduction(f"WarpReduce{each}Sync", each, "T") for each in _REDUCTIONS)
    for name, result in ("All", "int32_t"), ("Any", "int32_t"), ("Ballot", "uint32_t"):
        yield _function(
            result, f"Warp{name}Sync", f"int32_t predicate, {_LINE}", f"asc_{name.lower()}(predicate, line)"
        )
    yield _function("uint32_t", "WarpActiveMask", _LINE, "asc_activemask(line)")
    yield _function("void", "ThreadBarrier", _LINE, "asc_syncthreads(line)")
    yield _function("void", "ThreadFence", _LINE, "asc_threadfence(line)")
