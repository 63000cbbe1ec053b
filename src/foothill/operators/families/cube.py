"""What `cubeMathType` does to the factors of matrix products and convolutions."""

from enum import IntEnum

import numpy as np

from foothill.chips import ARCH_310P, ARCH_950, Chip
from foothill.operators.datatype import DataType
from foothill.operators.descriptors import Array
from foothill.operators.families.windows import require_cube_math_type
from foothill.operators.operands import cast, require


class CubeMath(IntEnum):
    KEEP_DTYPE = 0
    ALLOW_FP32_DOWN_PRECISION = 1
    USE_FP16 = 2
    USE_HF32 = 3
    USE_FP32_ADD = 4

    @classmethod
    def effective(cls, mode: int, dtype: DataType, chip: Chip) -> "CubeMath":
        """What the cube really does: KEEP_DTYPE, USE_FP16 or USE_HF32."""
        require_cube_math_type(mode)
        if mode == cls.USE_FP16 and dtype in (DataType.FLOAT, DataType.FLOAT16):
            return cls.USE_FP16
        if dtype is not DataType.FLOAT:
            return cls.KEEP_DTYPE
        if chip.arch == ARCH_310P:
            message = f"`cubeMathType` is {mode}, but the cube of {chip.name} cannot compute in float32"
            require(mode == cls.ALLOW_FP32_DOWN_PRECISION, message, "pass 1, which rounds to float16")
            return cls.USE_FP16
        return cls.KEEP_DTYPE if mode in (cls.KEEP_DTYPE, cls.USE_FP32_ADD) else cls.USE_HF32

    def round(self, values: Array, chip: Chip) -> Array:
        """To nearest, ties to even. Unless it keeps the type, the values are float32 before and after."""
        if self is CubeMath.USE_FP16:
            return cast(cast(values, DataType.FLOAT16), DataType.FLOAT)
        if self is not CubeMath.USE_HF32:
            return values
        dropped = 13 if chip.arch == ARCH_950 else 12  # 12 is a guess: the vendor says only that the 950 differs
        bits, half = values.view(np.uint32), 1 << (dropped - 1)
        rounded = (bits + (half - 1) + ((bits >> dropped) & 1)) >> dropped << dropped
        return np.where(np.isnan(values), values, rounded.view(np.float32))
