"""The vector instructions. A row yields its Ascend C overloads, its type check and the engine's loop."""

from dataclasses import dataclass
from enum import Enum


class Family(Enum):
    BINARY = "two tensors, `a` and `b`"
    SCALAR = "a tensor `a` and a scalar `b`"


@dataclass(frozen=True)
class Instruction:
    opcode: int  # stored in kernel binaries, so never changed or used again
    name: str
    family: Family
    types: tuple[str, ...]
    arithmetic: str  # C++ for one lane; half is computed in float and rounded once


_ARITHMETIC = ("half", "float", "int16_t", "int32_t")

INSTRUCTIONS = (
    Instruction(1, "Add", Family.BINARY, _ARITHMETIC, "a + b"),
    Instruction(2, "Sub", Family.BINARY, _ARITHMETIC, "a - b"),
    Instruction(3, "Mul", Family.BINARY, _ARITHMETIC, "a * b"),
    Instruction(4, "Adds", Family.SCALAR, _ARITHMETIC, "a + b"),
    Instruction(5, "Muls", Family.SCALAR, _ARITHMETIC, "a * b"),
)
