"""A core's memories and pipes, and how Ascend C's names map onto them.

Kernel binaries store the values of these enums, so members are only ever appended.
"""

from enum import IntEnum


class Memory(IntEnum):
    GM = 0
    UB = 1
    L1 = 2
    L0A = 3
    L0B = 4
    L0C = 5
    BIAS = 6
    FIXBUF = 7
    MAX = 8  # of a tensor that was never given any


class Pipe(IntEnum):
    S = 0
    V = 1
    M = 2
    MTE1 = 3
    MTE2 = 4
    MTE3 = 5
    FIX = 6
    ALL = 7


# Each value is the C++ type's place in the enum that kernels pass; 0 stands for any other type.
TYPES = (
    *("int8_t", "uint8_t", "int16_t", "uint16_t", "int32_t", "uint32_t", "int64_t", "uint64_t"),
    *("half", "bfloat16_t", "float", "double", "int4b_t", "bool"),
)
TYPE_NAMES = ("this type", *TYPES)  # by those values
REPEAT_BYTES = 256  # of a vector instruction

ADDRESS_SPACES = {Memory.GM: "__gm__", Memory.UB: "__ubuf__", Memory.L1: "__cbuf__", Memory.L0A: "__ca__"} | {
    Memory.L0B: "__cb__",
    Memory.L0C: "__cc__",
    Memory.BIAS: "__biasbuf__",
    Memory.FIXBUF: "__fbuf__",
}

ALIGNMENT_BYTES = {Memory.GM: 1, Memory.UB: 32, Memory.L1: 32, Memory.L0A: 512, Memory.L0B: 512} | {
    Memory.L0C: 64,
    Memory.BIAS: 64,
    Memory.FIXBUF: 128,
}
ALIGNMENT_EXCEPTIONS = {(3003, Memory.FIXBUF): 32, (3113, Memory.FIXBUF): 32}  # by architecture

POSITIONS = {
    "GM": Memory.GM,
    "A1": Memory.L1,
    "A2": Memory.L0A,
    "B1": Memory.L1,
    "B2": Memory.L0B,
    "C1": Memory.L1,
    "C2": Memory.BIAS,
    "CO1": Memory.L0C,
    "CO2": Memory.GM,
    "VECIN": Memory.UB,
    "VECOUT": Memory.UB,
    "VECCALC": Memory.UB,
    "SPM": Memory.L1,
    "TSCM": Memory.L1,
    "C2PIPE2GM": Memory.FIXBUF,
    "C2PIPE2LOCAL": Memory.FIXBUF,
    "MAX": Memory.MAX,
}
POSITION_ALIASES = {"LCM": "VECCALC", "SHM": "SPM"}
DEFAULT_POSITIONS = ("VECCALC", "A1", "A2", "B2", "CO1", "C2", "C2PIPE2GM")  # one for each local memory

# Each is named SOURCE_DESTINATION, after its two pipes.
HARD_EVENTS = (
    "MTE2_MTE1 MTE1_MTE2 MTE1_M M_MTE1 MTE2_V V_MTE2 MTE3_V V_MTE3 M_V V_M V_V MTE3_MTE1 MTE1_MTE3 MTE1_V "
    "MTE2_M M_MTE2 V_MTE1 M_FIX FIX_M MTE3_MTE2 MTE2_MTE3 S_V V_S S_MTE2 MTE2_S S_MTE3 MTE3_S MTE2_FIX "
    "FIX_MTE2 FIX_S M_S FIX_MTE3 MTE1_FIX FIX_MTE1 FIX_FIX FIX_V V_FIX"
).split()


# The two pipes that a queue orders, by the memories of its source and its destination.
QUEUE_PIPES = {
    (Memory.GM, Memory.UB): (Pipe.MTE2, Pipe.V),
    (Memory.GM, Memory.L1): (Pipe.MTE2, Pipe.MTE1),
    (Memory.GM, Memory.L0A): (Pipe.MTE2, Pipe.M),
    (Memory.GM, Memory.L0B): (Pipe.MTE2, Pipe.M),
    (Memory.UB, Memory.GM): (Pipe.V, Pipe.MTE3),
    (Memory.UB, Memory.UB): (Pipe.MTE2, Pipe.MTE3),
    (Memory.UB, Memory.L1): (Pipe.MTE3, Pipe.MTE1),
    (Memory.L1, Memory.L0A): (Pipe.MTE1, Pipe.M),
    (Memory.L1, Memory.L0B): (Pipe.MTE1, Pipe.M),
    (Memory.L1, Memory.BIAS): (Pipe.MTE1, Pipe.M),
    (Memory.L1, Memory.FIXBUF): (Pipe.MTE1, Pipe.FIX),
    (Memory.L0C, Memory.GM): (Pipe.M, Pipe.FIX),
}


# The source and the destination of a plain TQue. The vendor's header has no row for VECCALC, and falls back on UB.
QUEUE_ENDS = {
    **{position: ("GM", position) for position in ("VECIN", "A1", "B1", "C1")},
    **{position: (source, position) for position, source in (("A2", "A1"), ("B2", "B1"), ("C2", "C1"))},
    "C2PIPE2GM": ("B1", "C2PIPE2GM"),
    "CO1": ("CO1", "CO2"),
    "VECOUT": ("VECOUT", "GM"),
    "SPM": ("VECOUT", "GM"),
    "VECCALC": ("VECCALC", "VECCALC"),
}
