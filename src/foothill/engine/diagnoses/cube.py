"""The cube's loads, Mmad and Fixpipe."""

from foothill.engine import hardware
from foothill.engine.diagnoses.scene import Scene, diagnosis
from foothill.engine.hardware import TYPE_NAMES, Memory
from foothill.findings import rules
from foothill.findings.finding import Finding


@diagnosis
def misplaced_matrix(scene: Scene, memory: int, allowed: int) -> Finding:
    memories = " or ".join(each.name for each in Memory if allowed >> each & 1)
    positions = ", ".join(name for name, each in hardware.POSITIONS.items() if allowed >> each & 1)
    title = f"{scene.operand()} is in {Memory(memory).name}, and {scene.call} needs it in {memories}"
    return scene.finding(rules.BAD_ROUTE, title, help=f"give it one of these positions: {positions}")


@diagnosis
def partial_fractal(scene: Scene, field: str, value: int, divisor: int) -> Finding:
    title = f"{scene.call}: {field} is {value}, which is no multiple of {divisor}"
    return scene.finding(rules.PARAM_RANGE, title, help=f"make {field} a multiple of {divisor}")


@diagnosis
def ignored_parameter(scene: Scene, field: str, reason: str) -> Finding:
    return scene.finding(rules.NO_OP, f"{scene.call} ignores {field}", reason, help=f"change the call, or drop {field}")


@diagnosis
def transposed_fractal(scene: Scene, type: int) -> Finding:
    title = f"ifTranspose takes 16-bit types only, and not {TYPE_NAMES[type]}"
    return scene.finding(rules.UNSUPPORTED_DTYPE, title, help="use LoadDataWithTranspose")


@diagnosis
def results_overlap(scene: Scene, pieces: str, fields: str) -> Finding:
    title = f"the {pieces} that {scene.call} writes overlap, and a card writes them in any order"
    return scene.finding(rules.PARAM_RANGE, title, help=f"enlarge {fields}")


@diagnosis
def odd_channels(scene: Scene, channels: int, line: int, least: int) -> Finding:
    rests = ", ".join(str(1 << power) for power in range(least.bit_length() - 1, line.bit_length() - 1))
    title = f"{scene.call}: channelSize is {channels}, which leaves {channels % line} after whole lines of {line}"
    return scene.finding(rules.PARAM_RANGE, title, help=f"pad the channels so that they leave one of 0, {rests}")


@diagnosis
def filter_too_large(scene: Scene) -> Finding:
    title = f"{scene.call}: the dilated filter is larger than the padded feature map"
    return scene.finding(rules.PARAM_RANGE, title, help="check l1H, l1W and padList, or the last SetFmatrix")


@diagnosis
def matrix_too_large(scene: Scene, memory: int, bytes: int, capacity: int) -> Finding:
    title = f"{scene.call} loads {bytes} bytes, and {Memory(memory).name} has {capacity}"
    return scene.finding(rules.OUT_OF_BOUNDS, title, help="lower mExtension, kExtension or the repeats")


@diagnosis
def unmatched_product(scene: Scene, left: int, sum: int) -> Finding:
    title = f"{scene.call} does not take this combination of types"
    help = f"multiply {TYPE_NAMES[left]} by {TYPE_NAMES[left]}, with a result and any bias of {TYPE_NAMES[sum]}"
    return scene.finding(rules.UNSUPPORTED_DTYPE, title, help=help)


@diagnosis
def odd_unit_flag(scene: Scene, value: int) -> Finding:
    title = f"{scene.call}: unitFlag is {value}, but must be 0, 2 or 3"
    return scene.finding(rules.PARAM_RANGE, title, help="use 3 for the last instruction on a tile, and 2 before it")


@diagnosis
def unit_stays_full(scene: Scene, offset: int) -> Finding:
    title = f"{scene.call} waits for L0C at byte {offset}, which no earlier Fixpipe has emptied"
    help = "give unitFlag 3 only to a tile's last Mmad, and then copy all of the tile out with unitFlag 3"
    return scene.finding(rules.DEADLOCK, title, "M waits here", "this marked it full", help=help)


@diagnosis
def unit_stays_empty(scene: Scene, offset: int) -> Finding:
    title = f"{scene.call} waits for L0C at byte {offset}, which no earlier Mmad has marked full"
    help = "give unitFlag 3 to the tile's last Mmad, and 2 to every copy of the same bytes but the last"
    return scene.finding(rules.DEADLOCK, title, "FIX waits here", "the last Mmad with a unitFlag there", help=help)


@diagnosis
def unit_left_full(scene: Scene, offset: int) -> Finding:
    title = f"{scene.call} marked L0C at byte {offset} full, and it is still so at the kernel's end"
    help = "copy all of the tile out with unitFlag 3, or clear the marks with SetFixPipeConfig(tile, true)"
    return scene.finding(rules.UNPAIRED_FLAG, title, help=help)


@diagnosis
def register_not_set(scene: Scene, setter: str) -> Finding:
    title = f"{scene.call} uses a register that this kernel has not set"
    return scene.finding(rules.PARAM_RANGE, title, help=f"call {setter} first")


@diagnosis
def unfit_quantization(scene: Scene, source: int, destination: int, memory: int, fitting: str) -> Finding:
    route = f"{TYPE_NAMES[source]} to {TYPE_NAMES[destination]} in {Memory(memory).name}"
    if not fitting:
        help = "copy float to half, bfloat16_t or 8 bits, and int32_t to half or 8 bits; only GM takes them unchanged"
        return scene.finding(rules.UNSUPPORTED_DTYPE, f"{scene.call} cannot copy {route}", help=help)
    help = f"set quantPre to {fitting}; only the modes that start with V take a tensor of scales"
    return scene.finding(rules.PARAM_RANGE, f"{scene.call}: quantPre does not fit a copy from {route}", help=help)


@diagnosis
def unfit_split(scene: Scene) -> Finding:
    title = f"{scene.call} splits channels only for float in NZ, and without unitFlag"
    return scene.finding(rules.PARAM_RANGE, title, help="turn the split off")


@diagnosis
def misaligned_strips(scene: Scene, past: int) -> Finding:
    title = f"{scene.operand()} starts {past} bytes past a multiple of 32, which a result in NZ must not"
    return scene.finding(rules.MISALIGNED, title, help="align it to 32 bytes, or write rows (CFG_ROW_MAJOR)")
