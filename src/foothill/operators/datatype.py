"""Element types, and how they combine."""

from enum import IntEnum

from foothill.rounding import pieces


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

    # The tables below set these. They are no properties, since each call of an operator reads dozens.
    numpy_name: str | None  # None for the types that Foothill cannot compute with
    category: Category  # only of the others
    bits: int
    is_packed: bool  # elements share bytes, with the first in the lowest bits

    @property
    def size_bytes(self) -> int:
        """As aclDataTypeSize answers, which is 8 for the packed floats that it does not know."""
        return 8 if self.is_packed and self not in (_D.INT4, _D.UINT1) else self.bytes_for(1)

    def bytes_for(self, elements: int) -> int:
        return pieces(elements * self.bits, 8)


_D = DataType
_NUMERIC = {  # NumPy's name, the category and the bits
    _D.BOOL: ("bool", Category.BOOL, 8),
    _D.UINT8: ("uint8", Category.INTEGER, 8),
    _D.INT8: ("int8", Category.INTEGER, 8),
    _D.UINT16: ("uint16", Category.INTEGER, 16),
    _D.INT16: ("int16", Category.INTEGER, 16),
    _D.UINT32: ("uint32", Category.INTEGER, 32),
    _D.INT32: ("int32", Category.INTEGER, 32),
    _D.UINT64: ("uint64", Category.INTEGER, 64),
    _D.INT64: ("int64", Category.INTEGER, 64),
    _D.FLOAT16: ("float16", Category.FLOAT, 16),
    _D.BF16: ("bfloat16", Category.FLOAT, 16),
    _D.FLOAT: ("float32", Category.FLOAT, 32),
    _D.DOUBLE: ("float64", Category.FLOAT, 64),
    _D.COMPLEX64: ("complex64", Category.COMPLEX, 64),
    _D.COMPLEX128: ("complex128", Category.COMPLEX, 128),
}
_NARROW = {  # only operators that quantize take these
    _D.INT4: ("int4", Category.INTEGER, 4),
    _D.FLOAT8_E5M2: ("float8_e5m2", Category.FLOAT, 8),
    _D.FLOAT8_E4M3FN: ("float8_e4m3fn", Category.FLOAT, 8),
    _D.FLOAT8_E8M0: ("float8_e8m0fnu", Category.FLOAT, 8),
    _D.FLOAT6_E3M2: ("float6_e3m2fn", Category.FLOAT, 6),
    _D.FLOAT6_E2M3: ("float6_e2m3fn", Category.FLOAT, 6),
    _D.FLOAT4_E2M1: ("float4_e2m1fn", Category.FLOAT, 4),
}
_OPAQUE_BITS = {_D.DT_UNDEFINED: 0, _D.STRING: 0, _D.UINT1: 1, _D.FLOAT4_E1M2: 4, _D.HIFLOAT8: 8, _D.COMPLEX32: 32}
for _dtype in DataType:
    if _dtype in _OPAQUE_BITS:
        _dtype.numpy_name, _dtype.bits = None, _OPAQUE_BITS[_dtype]
    else:
        _dtype.numpy_name, _dtype.category, _dtype.bits = (_NUMERIC | _NARROW)[_dtype]
    _dtype.is_packed = _dtype.bits % 8 != 0
_WIDENED = dict.fromkeys((_D.FLOAT16, _D.BF16, *_NARROW), _D.FLOAT) | {_D.INT4: _D.INT8}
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
    return _WIDENED.get(dtype, dtype)


def promote(first: DataType, second: DataType) -> DataType | None:
    """The type of a result of two tensors: PyTorch's rule, not NumPy's. None if they do not combine."""
    if first is second:
        return first
    if {first, second} & _WIDE_UNSIGNED:
        return None
    wider = max(first, second, key=lambda each: (each.category, each.bits))
    return _MIXED.get(frozenset({first, second}), wider)


def can_cast(source: DataType, target: DataType) -> bool:
    """A result may change its width, but not drop to a lower category."""
    return source.category <= target.category
