"""Reductions, gathers, transposes and sorts."""

from foothill.engine.diagnoses.scene import Scene, diagnosis
from foothill.findings import rules
from foothill.findings.finding import Finding

_IN_BYTES = "offsets count bytes from the start of the source: multiply each index by the size of an element"


@diagnosis
def wild_offset(scene: Scene, index: int, offset: int, written: int, room: int) -> Finding:
    title = f"{scene.call} reads past the end of UB"
    element = f"element {index} of {scene.operand('the offsets')}"
    if not written:
        help = "give every lane that takes part an offset, or leave it out with the count or the mask"
        return scene.finding(rules.OUT_OF_BOUNDS, title, f"{element} was never written", help=help)
    label = f"{element} is {offset}, and UB ends at {room}"
    return scene.finding(rules.OUT_OF_BOUNDS, title, label, help="offsets count bytes from the start of the source")


@diagnosis
def misaligned_offset(scene: Scene, index: int, offset: int, alignment: int) -> Finding:
    title = f"{scene.call} takes offsets that are multiples of {alignment}"
    label = f"element {index} of {scene.operand('the offsets')} is {offset}"
    return scene.finding(rules.MISALIGNED, title, label, help=_IN_BYTES)


@diagnosis
def foreign_block(scene: Scene, index: int) -> Finding:
    title = f"{scene.call}: element {index} of {scene.operand('a list')} is no address in UB"
    help = "fill all 16 elements from GetPhyAddr(); the call overwrites a list in a tensor, so fill that each time"
    return scene.finding(rules.OUT_OF_BOUNDS, title, help=help)


@diagnosis
def shared_bytes(scene: Scene, other: int, start: int, end: int) -> Finding:
    title = f"{scene.call} writes {scene.operand('one operand')} over {scene.here.name(other, 'another')}"
    help = f"give each its own memory: {scene.call} cannot work in place like this"
    return scene.finding(rules.OPERAND_OVERLAP, title, f"both have UB bytes {start}..{end}", help=help)


@diagnosis
def read_after_overwriting(scene: Scene, other: int, start: int, end: int) -> Finding:
    title = f"{scene.call} overwrites part of {scene.here.name(other, 'its source')} before it has read it"
    label = f"UB bytes {start}..{end} are in {scene.operand('the destination')} too"
    help = "give the destination its own memory, or keep what it has written behind what is still to be read"
    return scene.finding(rules.OPERAND_OVERLAP, title, label, help=help)


@diagnosis
def partial_block(scene: Scene, field: str, count: int, bytes: int) -> Finding:
    title = f"{scene.call}: {field} is {count}, which makes no whole number of 32-byte blocks"
    return scene.finding(rules.PARAM_RANGE, title, help=f"keep {field} to a multiple of {32 // bytes}")


@diagnosis
def not_a_choice(scene: Scene, field: str, choices: str) -> Finding:
    return scene.finding(rules.PARAM_RANGE, f"{scene.call}: {field} must be {choices}")


@diagnosis
def merge_cannot_repeat(scene: Scene, repeats: int) -> Finding:
    title = f"{scene.call}: repeatTimes is {repeats}, but these lists can be merged only once"
    help = "repeats need four lists of one length, end to end, validBit 15 and no ifExhaustedSuspension; else loop"
    return scene.finding(rules.PARAM_RANGE, title, help=help)


@diagnosis
def never_written_result(scene: Scene) -> Finding:
    title = f"{scene.call} reads a result of values that were never written"
    other = f"reads them from {scene.there.name(scene.other.argument, 'its source')}"
    help = "keep the count or the mask to the part of the tensor that was filled"
    return scene.finding(rules.UNINITIALIZED, title, "reads it as a scalar", other, help=help)
