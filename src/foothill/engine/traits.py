"""How dav-3510 differs from dav-2201 in the instructions that both have. The engine reads this through `traits.h`.

The copies are in `copy_rules.py`, and the lane-wise instructions in `instructions.py`.
"""

from dataclasses import dataclass

from foothill.engine import hardware

# Each has its value on dav-2201, and on dav-3510.
TRAITS: dict[str, tuple[int, int]] = {
    "system_megahertz": (50, 1000),  # of GetSystemCycle
    # Between cores
    "shares_local_memory": (False, True),  # copies go between the UB and the L1 or L0C of one block
    "has_private_flags": (False, True),  # mode 4
    "flags_belong_to_pipes": (False, True),  # a core skips a cross-core flag on a pipe that it lacks
    "cubes_join_vector_barriers": (True, False),  # in SyncAll<true>
    # The vector unit
    "flushes_subnormals": (False, True),
    "can_release_casts": (False, True),  # from the saturation modes, by clearing bit 60 of CTRL
    "limits_shifts": (True, False),  # to the width of the type
    "starts_with_scale": (False, True),  # SetDeqScale(1)
    "orders_integers": (False, True),  # or else Compare only tests them for equality
    "compares_partial_repeats": (False, True),
    "selects_through_scratch": (True, False),
    "gathers_in_one_call": (True, False),  # which counts the whole repeats in 8 bits
    "reduces_in_rounds": (True, False),  # through the temporary buffer
    "fills_idle_groups": (False, True),  # a reduction gives a result for a block with no active lane
    "remembers_extremes": (True, False),  # for GetReduceRepeatMaxMinSpr
    # The cube
    "left_in_nz": (False, True),  # or else L0A is Zz
    "has_sparsity": (True, False),
    "has_boundary": (True, False),  # SetLoadDataBoundary
    "fills_l0": (True, False),
    "turns_into_l0a": (True, False),  # LoadDataWithTranspose
    "hf32_fraction_bits": (11, 10),  # the first is a guess: the vendor only says that the two differ
    # Fixpipe
    "treats_l1_like_gm": (False, True),  # or else L1 only takes NZ, and only narrowed
    "shifts_sums": (True, False),  # by bits 32 to 36 of a scale
    "scales_any_sum": (False, True),  # with the modes that only dav-3510 has
    "most_result_rows": (8192, 65535),
    "source_matrix_unit_bytes": (1024, 64),
    "least_source_matrix_stride": (1, 0),
    "most_source_matrix_stride": (512, 65535),
    "most_result_matrix_stride": (2**16 - 1, 2**32 - 1),
}

B8 = ("int8_t", "uint8_t")
B16 = ("int16_t", "uint16_t", "half", "bfloat16_t")
B32 = ("int32_t", "uint32_t", "float")
B64 = ("int64_t", "uint64_t")
REALS = ("half", "float")
_WORDS = B16 + B32
_CUBE = (*B8, "half", "bfloat16_t", *B32)


@dataclass(frozen=True)
class Takes:
    """The types of one instruction."""

    older: tuple[str, ...]
    newer: tuple[str, ...]
    counted: tuple[str, ...] = ()  # dav-3510 also takes these, in the form with a count
    unbuilt: tuple[str, ...] = ()  # and these, which Foothill does not


TAKERS = {
    "Duplicate": Takes(_WORDS, _WORDS, (*B8, *B64, "bool")),
    "Copy": Takes(_WORDS, _WORDS + B64, B8, unbuilt=B8),
    "Compare": Takes((*REALS, "int32_t"), _WORDS, (*B8, "int64_t"), ("uint64_t", "double")),
    "CompareToRegister": Takes(REALS, REALS),
    "Select": Takes(REALS, _WORDS, B8 + B64),
    "Gather": Takes(_WORDS, _WORDS + B64, B8),
    "Scatter": Takes((), _WORDS + B64, B8),
    "GatherBlocks": Takes(("uint16_t", "uint32_t"), B8 + _WORDS + B64),
    "BroadcastBlocks": Takes(_WORDS, B8 + _WORDS + B64),
    "Compress": Takes(_WORDS, _WORDS, unbuilt=B8),
    "Interleave": Takes((), B8 + _WORDS + B64),
    "Transpose": Takes((*B8, "int16_t", "uint16_t", "half", *B32), B8 + _WORDS),
    "ReduceGroups": Takes(REALS, REALS),
    "ReduceRepeats": Takes(REALS, REALS, unbuilt=("int16_t", "uint16_t", "int32_t", "uint32_t")),
    "ReduceAll": Takes(REALS, REALS, unbuilt=("int16_t", "uint16_t", "int32_t", "uint32_t", *B64)),
    "LoadWindows": Takes(("int4b_t", *_CUBE), B8 + _WORDS),
    "TurnWindows": Takes(_CUBE[2:], B8 + _WORDS),
    "LoadSquares": Takes(("int4b_t", *_CUBE), _CUBE),
    "LoadTiles": Takes((), B8 + _WORDS),
    "Mmad": Takes(("int4b_t", "int8_t", *REALS, "bfloat16_t"), ("int8_t", *REALS, "bfloat16_t")),
}


def header() -> str:
    kinds = {name: "bool" if isinstance(older, bool) else "uint64_t" for name, (older, _) in TRAITS.items()}
    fields = "".join(f"  {kind} {name};\n" for name, kind in kinds.items())
    older, newer = (", ".join(str(int(pair[index])) for pair in TRAITS.values()) for index in (0, 1))
    older_types = ", ".join(f"{{{_bits(row.older)}, 0, 0}}" for row in TAKERS.values())
    newer_types = ", ".join(
        f"{{{_bits(row.newer)}, {_bits(row.counted)}, {_bits(row.unbuilt)}}}" for row in TAKERS.values()
    )
    return f"""#include <cstdint>

namespace foothill::engine {{
enum class Taker : uint8_t {{ {", ".join(f"k{name}" for name in TAKERS)} }};
struct Takes {{ uint32_t always, counted, unbuilt; }};  // a bit for each abi::Type
struct Traits {{
{fields}  Takes takes[{len(TAKERS)}];
}};
inline constexpr Traits k2201Traits{{{older}, {{{older_types}}}}};
inline constexpr Traits k3510Traits{{{newer}, {{{newer_types}}}}};
}}  // namespace foothill::engine
"""


def _bits(names: tuple[str, ...]) -> int:
    return sum(2 << hardware.TYPES.index(name) for name in names)
