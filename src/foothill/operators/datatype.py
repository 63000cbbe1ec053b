"""Element types, and how they combine."""

from enum import IntEnum


class Category(IntEnum):
    BOOL = 0
    INTEGER = 1
    FLOAT = 2
    COMPLEX = 3


class DataType(IntEnum):
    DT_UNDEFINED = -1
    FLOAT = 0
    FLOAT16 = 1
    INT8 = 2
    INT32 = 3
    UINT8 = 4
    INT16 = 6
    UINT16 = 7
    UINT32 = 8
    INT64 = 9
    UINT64 = 10
    DOUBLE = 11
    BOOL = 12
    STRING = 13
    COMPLEX64 = 16
    COMPLEX128 = 17
    BF16 = 27
    INT4 = 29
    UINT1 = 30
    COMPLEX32 = 33
    HIFLOAT8 = 34
    FLOAT8_E5M2 = 35
    FLOAT8_E4M3FN = 36
    FLOAT8_E8M0 = 37
    FLOAT6_E3M2 = 38
    FLOAT6_E2M3 = 39
    FLOAT4_E2M1 = 40
    FLOAT4_E1M2 = 41

    @property
    def numpy_name(self) -> str | None:
        """None for the types that Foothill cannot compute with."""
        return _NUMERIC[self][0] if self in _NUMERIC else None

    @property
    def category(self) -> Category:
        return _NUMERIC[self][1]

    @property
    def size_bytes(self) -> int:
        """As aclDataTypeSize answers, which is 8 for the packed floats that it does not know."""
        return _NUMERIC[self][2] if self in _NUMERIC else _OTHER_SIZES.get(self, 8)


_D = DataType
_NUMERIC = {
    _D.BOOL: ("bool", Category.BOOL, 1),
    _D.UINT8: ("uint8", Category.INTEGER, 1),
    _D.INT8: ("int8", Category.INTEGER, 1),
    _D.UINT16: ("uint16", Category.INTEGER, 2),
    _D.INT16: ("int16", Category.INTEGER, 2),
    _D.UINT32: ("uint32", Category.INTEGER, 4),
    _D.INT32: ("int32", Category.INTEGER, 4),
    _D.UINT64: ("uint64", Category.INTEGER, 8),
    _D.INT64: ("int64", Category.INTEGER, 8),
    _D.FLOAT16: ("float16", Category.FLOAT, 2),
    _D.BF16: ("bfloat16", Category.FLOAT, 2),
    _D.FLOAT: ("float32", Category.FLOAT, 4),
    _D.DOUBLE: ("float64", Category.FLOAT, 8),
    _D.COMPLEX64: ("complex64", Category.COMPLEX, 8),
    _D.COMPLEX128: ("complex128", Category.COMPLEX, 16),
}
_OTHER_SIZES = {_D.DT_UNDEFINED: 0, _D.STRING: 0, _D.COMPLEX32: 4} | dict.fromkeys(
    (_D.INT4, _D.UINT1, _D.HIFLOAT8, _D.FLOAT8_E5M2, _D.FLOAT8_E4M3FN, _D.FLOAT8_E8M0), 1
)
_WIDE_UNSIGNED = {_D.UINT16, _D.UINT32, _D.UINT64}
_MIXED = {
    frozenset({_D.UINT8, _D.INT8}): _D.INT16,
    frozenset({_D.FLOAT16, _D.BF16}): _D.FLOAT,
    frozenset({_D.DOUBLE, _D.COMPLEX64}): _D.COMPLEX128,
}

EVERYTHING = frozenset(_NUMERIC)
NUMBERS = EVERYTHING - _WIDE_UNSIGNED  # the types that PyTorch does arithmetic in
BOOLEAN = frozenset({_D.BOOL})
INDICES = frozenset({_D.INT32, _D.INT64})
INTEGERS = INDICES | {_D.UINT8, _D.INT8, _D.INT16}
FLOATS = frozenset({_D.FLOAT16, _D.BF16, _D.FLOAT})
DOUBLE = frozenset({_D.DOUBLE})
COMPLEXES = frozenset({_D.COMPLEX64, _D.COMPLEX128})
REALS = INTEGERS | FLOATS | DOUBLE


def spelled(dtype: int) -> str:
    return f"ACL_{dtype.name}" if isinstance(dtype, DataType) else f"the unknown type {dtype}"


def widened(dtype: DataType) -> DataType:
    """The type that `dtype` is computed in."""
    return _D.FLOAT if dtype in (_D.FLOAT16, _D.BF16) else dtype


def promote(first: DataType, second: DataType) -> DataType | None:
    """The type of a result of two tensors: PyTorch's rule, not NumPy's. None if they do not combine."""
    if first is not second and {first, second} & _WIDE_UNSIGNED:
        return None
    wider = max(first, second, key=lambda each: (each.category, each.size_bytes))
    return _MIXED.get(frozenset({first, second}), wider)


def can_cast(source: DataType, target: DataType) -> bool:
    """A result may change its width, but not drop to a lower category."""
    return source.category <= target.category
