"""Masks, operands and modes of the vector instructions."""

from foothill.engine.diagnoses.parameters import newer_instruction
from foothill.engine.diagnoses.scene import Scene, diagnosis
from foothill.engine.hardware import TYPE_NAMES
from foothill.engine.instructions import INSTRUCTIONS, ROUND_MODES, Family
from foothill.findings import rules
from foothill.findings.finding import Finding
from foothill.rounding import round_up

_COMPARISONS = ("LT", "GT", "EQ", "LE", "GE", "NE")
_SELECTIONS = ("VSEL_CMPMASK_SPR", "VSEL_TENSOR_SCALAR_MODE", "VSEL_TENSOR_TENSOR_MODE")


@diagnosis
def bits_as_count(scene: Scene, word: int) -> Finding:
    title = f"{scene.call} runs in counter mode, and takes the mask {word % 2**64:#x} as its number of elements"
    help = "call SetMaskNorm() first, or give the count to SetVectorMask<T, MaskMode::COUNTER> with isSetMask = false"
    return scene.finding(rules.PARAM_RANGE, title, "far more than UB holds", help=help)


@diagnosis
def wrong_types(scene: Scene, opcode: int, destination: int, source: int, arch: int) -> Finding:
    row = next((row for row in INSTRUCTIONS if row.opcode == opcode), None)
    if row is None:
        return newer_instruction(scene)
    taken = row.types_on(arch)
    have, want = TYPE_NAMES[source], TYPE_NAMES[destination]
    if not row.converts:
        help = f"use {', '.join(types.source for types in taken)}"
        return scene.finding(rules.UNSUPPORTED_DTYPE, f"{scene.call} does not take {have}", help=help)
    reached = [types.destination for types in taken if types.source == have]
    through = [types.source for types in taken if types.source in reached and types.destination == want]
    if through and row.family == Family.CAST:
        help = f"go through {through[0]}, with two calls"
    elif reached:
        help = f"from {have}, it gives {', '.join(reached)}"
    else:
        help = f"its source may be {', '.join(dict.fromkeys(types.source for types in taken))}"
    return scene.finding(rules.UNSUPPORTED_DTYPE, f"{scene.call} does not turn {have} into {want}", help=help)


@diagnosis
def wrong_round_mode(scene: Scene, mode: int, allowed: int, destination: int, source: int) -> Finding:
    title = f"{scene.call} from {TYPE_NAMES[source]} to {TYPE_NAMES[destination]} has no {_mode(ROUND_MODES, mode)}"
    help = f"use {', '.join(name for number, name in enumerate(ROUND_MODES) if allowed >> number & 1)}"
    return scene.finding(rules.PARAM_RANGE, title, "a card skips this call", help=help)


@diagnosis
def integers_ordered(scene: Scene, mode: int) -> Finding:
    title = f"{scene.call} of int32_t has no {_mode(_COMPARISONS, mode)}"
    return scene.finding(rules.PARAM_RANGE, title, "a card compares with EQ", help="use EQ, or Cast to float first")


@diagnosis
def wrong_select_mode(scene: Scene, mode: int, scalar: int) -> Finding:
    title = f"{scene.call} with a {'scalar' if scalar else 'tensor'} as src1 has no {_mode(_SELECTIONS, mode)}"
    return scene.finding(rules.PARAM_RANGE, title, help=f"use {_SELECTIONS[1 if scalar else 2]}")


@diagnosis
def partial_repeat(scene: Scene, count: int, lanes: int) -> Finding:
    title = f"{scene.call}: count is {count}, but must be a multiple of {lanes}, which is 256 bytes"
    help = f"round count up to {round_up(count, lanes)}, and size the tensors for that"
    return scene.finding(rules.PARAM_RANGE, title, f"leaves out the last {count % lanes} elements", help=help)


@diagnosis
def split_byte(scene: Scene) -> Finding:
    title = f"{scene.call} works on one half of a byte of int4b_t"
    return scene.finding(rules.PARAM_RANGE, title, help="keep the count or mask even, and set mask bits in pairs")


@diagnosis
def one_destination_block(scene: Scene) -> Finding:
    title = f"{scene.call} writes several blocks of {scene.operand('its destination')} with a block stride of 0"
    return scene.finding(rules.PARAM_RANGE, title, "the result is undefined", help="use a block stride of 1 or more")


@diagnosis
def no_scale(scene: Scene) -> Finding:
    return scene.finding(
        rules.UNINITIALIZED, f"{scene.call} multiplies by a scale that was never set", help="call SetDeqScale first"
    )


@diagnosis
def overlap_in_repeat(scene: Scene, destination: int, offset: int) -> Finding:
    source, result = _operands(scene, destination)
    label = f"reads and writes UB byte {offset} for different elements"
    return scene.finding(rules.OPERAND_OVERLAP, f"{scene.call}: {source} partly overlaps {result}", label)


@diagnosis
def overlap_across_repeats(scene: Scene, destination: int, offset: int, repeat: int, forwards: int) -> Finding:
    source, result = _operands(scene, destination)
    title = f"{scene.call} reads {source} where an earlier repeat has written {result}"
    label = f"repeat {repeat} reads UB byte {offset}"
    if not forwards:
        return scene.finding(rules.OPERAND_OVERLAP, title, label)
    help = "to accumulate, pass the destination as src1, with a dstRepStride or src1RepStride of 0"
    return scene.finding(rules.OPERAND_OVERLAP, title, label, help=help)


def _operands(scene: Scene, destination: int) -> tuple[str, str]:
    source, result = scene.operand("a source"), scene.here.name(destination, "the destination")
    return source, "the destination" if result == source else result


def _mode(names: tuple[str, ...], number: int) -> str:
    return f"mode {names[number] if number < len(names) else number}"
