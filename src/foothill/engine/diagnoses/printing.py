"""printf, DumpTensor and assert. A card survives a bad print, so those are warnings."""

from foothill.engine.diagnoses.scene import Scene, diagnosis
from foothill.engine.hardware import Memory
from foothill.findings import rules
from foothill.findings.finding import Finding


@diagnosis
def assertion(scene: Scene, condition: str, message: str) -> Finding:
    return scene.finding(rules.KERNEL_FAULT, f"the assertion `{condition}` fails", " ".join(message.split()))


@diagnosis
def print_format(scene: Scene, shown: str) -> Finding:
    title = f"a card's printf stops at `{shown}`, and drops the rest of the format"
    help = "use %d, %i, %u, %x, %f, %s or %p, with no flag, width or precision"
    return scene.finding(rules.PARAM_RANGE, title, help=help, lenient=True)


@diagnosis
def print_type(scene: Scene, real: int) -> Finding:
    title = "a floating-point value is printed without %f" if real else "%f is given a value that is not floating-point"
    help = "match each conversion to its argument; a card shows the bits as they are"
    return scene.finding(rules.PARAM_RANGE, title, help=help, lenient=True)


@diagnosis
def print_arguments(scene: Scene, given: int) -> Finding:
    title = f"the format has more conversions than arguments, of which there are {given}"
    return scene.finding(rules.PARAM_RANGE, title, help="give one argument for each conversion", lenient=True)


@diagnosis
def dump_too_large(scene: Scene, bytes: int, most: int) -> Finding:
    title = f"{scene.call} prints nothing: {bytes} bytes are more than the {most} that one call may send"
    return scene.finding(rules.PARAM_RANGE, title, help="dump the tensor in parts", lenient=True)


@diagnosis
def dump_route(scene: Scene, memory: int) -> Finding:
    title = f"{scene.call} prints nothing for a tensor in {Memory(memory).name}"
    return scene.finding(rules.BAD_ROUTE, title, help="dump from GM, UB, L1 or L0C", lenient=True)
