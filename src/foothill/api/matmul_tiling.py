"""What the classes of namespace matmul_tiling ask of the card."""

from dataclasses import fields

from foothill.abi.header import Header
from foothill.tiling.cube_tiling import CubeTiling

Header("foothill/cube_tiling_fields.h").define(
    "#define FOOTHILL_CUBE_TILING_FIELDS(FIELD) " + " ".join(f"FIELD({field.name})" for field in fields(CubeTiling))
)
