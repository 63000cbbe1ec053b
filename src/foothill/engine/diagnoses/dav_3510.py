"""What dav-3510 adds, and what it has dropped."""

from foothill.engine.diagnoses.scene import Scene, diagnosis
from foothill.engine.hardware import TYPE_NAMES, Memory, Pipe
from foothill.findings import rules
from foothill.findings.finding import Finding

_MIX = "declare the kernel __mix__(1, 2)"
_PAIR = "pair each Mutex::Lock with one Mutex::Unlock of the same pipe and id, before the next Lock"

# By the names in engine/traits.py: what is missing, and the way around it.
_DROPPED = {
    "remembers_extremes": ("register for the last extreme", "read the reduction's result from its destination"),
    "has_sparsity": ("sparse products", "load the dense matrix with LoadData, and use Mmad"),
    "has_boundary": ("boundary in L1", "split the load where it would wrap around"),
    "fills_l0": ("way to fill L0A or L0B", "fill a tensor in L1, and load that with LoadData"),
    "turns_into_l0a": ("such route into L0A", "use LoadData with LoadData2DParamsV2 and ifTranspose"),
}


@diagnosis
def chip_lacks(scene: Scene, trait: str, arch: int) -> Finding:
    what, help = _DROPPED[trait]
    return scene.finding(rules.BAD_ROUTE, f"{scene.call} cannot run on dav-{arch}, which has no {what}", help=help)


@diagnosis
def type_not_built(scene: Scene, type: int) -> Finding:
    return scene.finding(rules.UNSUPPORTED, f"Foothill does not support {scene.call} with {TYPE_NAMES[type]}")


@diagnosis
def counted_type(scene: Scene, type: int) -> Finding:
    title = f"{scene.call} takes {TYPE_NAMES[type]} only with a count, and not with a mask and repeats"
    return scene.finding(rules.UNSUPPORTED_DTYPE, title, help="use the form with a count")


@diagnosis
def offset_repeats(scene: Scene, index: int) -> Finding:
    title = f"offset {index} of {scene.operand()} repeats an earlier one, and a card stores either element there"
    return scene.finding(rules.PARAM_RANGE, title, help="give each element a place of its own")


@diagnosis
def no_neighbour(scene: Scene, memory: int, sub_block: int) -> Finding:
    owner = f"vector core {sub_block}" if memory == Memory.UB else "the cube core"
    title = f"{scene.call} writes the {Memory(memory).name} of {owner}, which this kernel's blocks do not have"
    return scene.finding(rules.BAD_ROUTE, title, help=_MIX)


@diagnosis
def private_flag_alone(scene: Scene) -> Finding:
    title = f"{scene.call} in mode 4 needs blocks of one cube core and two vector cores"
    return scene.finding(rules.PARAM_RANGE, title, help=_MIX)


@diagnosis
def misaimed_result(scene: Scene, memory: int) -> Finding:
    in_ub = memory == Memory.UB
    title = f"{scene.operand()} is in {Memory(memory).name}, but {scene.call} writes to {'L1' if in_ub else 'UB'}"
    return scene.finding(rules.BAD_ROUTE, title, help=f"use a FixpipeConfig whose isToUB is {str(in_ub).lower()}")


@diagnosis
def unfit_halving(scene: Scene) -> Finding:
    title = f"{scene.call} feeds two vector cores only in NZ or ND, and without quantPre or reluEn"
    return scene.finding(rules.PARAM_RANGE, title, help="set dualDstCtl to 0, and copy once for each subBlockId")


@diagnosis
def locked_twice(scene: Scene, id: int) -> Finding:
    return scene.finding(rules.UNPAIRED_FLAG, f"mutex {id} is locked again", "", "it is held since here", help=_PAIR)


@diagnosis
def not_locked(scene: Scene, id: int, pipe: int) -> Finding:
    title = f"{Pipe(pipe).name} unlocks mutex {id}, which it does not hold"
    return scene.finding(rules.UNPAIRED_FLAG, title, "", "another pipe locked it", help=_PAIR)


@diagnosis
def left_locked(scene: Scene, id: int) -> Finding:
    return scene.finding(rules.UNPAIRED_FLAG, f"mutex {id} is still locked when the kernel ends", help=_PAIR)


@diagnosis
def no_mutex_id(scene: Scene, count: int) -> Finding:
    title = f"{scene.call} finds all {count} ids taken"
    return scene.finding(rules.PARAM_RANGE, title, help="give each back with ReleaseMutexID when it is no longer used")
