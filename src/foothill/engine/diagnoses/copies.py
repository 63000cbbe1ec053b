"""DataCopy and DataCopyPad."""

from foothill.engine import copy_rules
from foothill.engine.copy_rules import Form
from foothill.engine.diagnoses.scene import Scene, diagnosis
from foothill.engine.hardware import TYPE_NAMES, Memory
from foothill.findings import rules
from foothill.findings.finding import Finding

_MANNERS = {
    Form.CONVERTING: " between two types",
    Form.ENHANCED: " with DataCopyEnhancedParams",
    Form.ND2NZ: " with Nd2NzParams",
    Form.PADDED_ND2NZ: " with Nd2NzParams",
    Form.NZ2ND: " with Nz2NdParamsFull",
    Form.DN2NZ: " with Dn2NzParams",
    Form.ELEMENTS: " with NdDmaParams",
    Form.SLICES: " with SliceInfo",
}


def _way(source: int, destination: int) -> str:
    return f"{Memory(source).name} to {Memory(destination).name}"


@diagnosis
def no_copy_route(scene: Scene, form: int, source: int, destination: int, arch: int) -> Finding:
    title = f"{scene.call}{_MANNERS.get(Form(form), '')} cannot copy from {_way(source, destination)}"
    ways = [_way(*ends) for ends in sorted(key[1:] for key in copy_rules.routes_of(arch) if key[0] == Form(form))]
    help = f"on dav-{arch} it copies from {', '.join(ways)}" if ways else f"dav-{arch} lacks this form"
    return scene.finding(rules.BAD_ROUTE, title, help=help)


@diagnosis
def copy_route_not_built(scene: Scene, form: int, source: int, destination: int, arch: int) -> Finding:
    copy = f"{scene.call}{_MANNERS.get(Form(form), '')} from {_way(source, destination)}"
    return scene.finding(rules.UNSUPPORTED, f"Foothill does not support {copy} on dav-{arch}")


@diagnosis
def copy_between_cores(scene: Scene, source: int, destination: int) -> Finding:
    return scene.finding(
        rules.UNSUPPORTED,
        f"Foothill does not support {scene.call} from {_way(source, destination)} on this chip",
        "the two belong to different cores",
        notes=(
            "on dav-3510, plain blocks go directly in a __mix__(1, 2) kernel",
            *("on dav-2201, this copy works in a mixed kernel after REGIST_MATMUL_OBJ",) * (source == Memory.UB),
        ),
        help="store to GM on one core, and load from there on the other",
    )


@diagnosis
def no_conversion(scene: Scene, source: int, destination: int) -> Finding:
    title = f"{scene.call} does not convert {TYPE_NAMES[source]} to {TYPE_NAMES[destination]}"
    return scene.finding(rules.UNSUPPORTED_DTYPE, title, help="use one type, or half to float into the bias table")


@diagnosis
def no_multiple(scene: Scene, field: str, value: int, divisor: int, help: str) -> Finding:
    title = f"{scene.call}: {field} is {value}, which is no multiple of {divisor}"
    return scene.finding(rules.PARAM_RANGE, title, help=help)


@diagnosis
def pieces_overlap(scene: Scene) -> Finding:
    return scene.finding(
        rules.PARAM_RANGE,
        f"{scene.call} stores two of its pieces to the same bytes of {scene.operand('the destination')}",
        "a card stores them in any order",
        help="raise the destination's strides; for dense NZ, dstNzC0Stride is at least nValue",
    )


@diagnosis
def unsound_copy(scene: Scene, field: str, value: int, sound: int) -> Finding:
    return scene.finding(
        rules.UNSUPPORTED,
        f"Foothill does not support ND to NZ into UB where {field} is {value}",
        notes=("there, CANN 9.1 gives another layout than the one that it documents",),
        help=f"keep {field} at {sound}, or use DataCopyPad for each group of columns",
    )


@diagnosis
def no_pad_register(scene: Scene, memory: int, arch: int) -> Finding:
    title = f"dav-{arch} has no SetPadValue for copies into {Memory(memory).name}"
    return scene.finding(rules.BAD_ROUTE, title, help="set isPad and paddingValue in the copy's own parameters")


@diagnosis
def truncated(scene: Scene, count: int, bytes: int, moved: int, unit: int) -> Finding:
    title = f"DataCopy moves {moved} of the {bytes} bytes that were asked for"
    return scene.finding(rules.COPY_TRUNCATED, title, f"{count} elements are no multiple of {unit} bytes")
