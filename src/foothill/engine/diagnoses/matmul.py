"""The Matmul object: its tiling, the order of its calls, and its server."""

from foothill.engine.diagnoses.scene import Scene, diagnosis
from foothill.engine.hardware import Memory
from foothill.findings import rules
from foothill.findings.finding import Finding

# The title and the fix of each mistake, and perhaps the label of the other call.
_MISTAKES = {
    "no_clients": (
        "the cube core waits for vector cores to call Matmul, and this kernel has none",
        "define ASCENDC_CUBE_ONLY before the include of lib/matmul_intf.h, or make the kernel __mix__(1, 2)",
    ),
    "no_server": ("Matmul needs a cube core, and this kernel has none", "make the kernel __mix__(1, 2)"),
    "not_registered": (
        "{call} needs the cube core, which serves only while the scope of REGIST_MATMUL_OBJ lasts",
        "put REGIST_MATMUL_OBJ before the call, in the same scope or one around it",
    ),
    "no_tiling": (
        "{call} is called on a Matmul that has no tiling",
        "give it one with REGIST_MATMUL_OBJ or Init first",
    ),
    "no_a": ("{call} has no left matrix", "call SetTensorA first"),
    "no_b": ("{call} has no right matrix", "call SetTensorB first"),
    "no_indices": ("{call} has no indices for its sparse matrix", "call SetSparseIndex first"),
    "no_workspace": ("{call} has no workspace for its results", "call SetWorkspace first"),
    "no_scales": ("{call} has no scale to convert its sums with", "call SetQuantScalar or SetQuantVector first"),
    "no_sums": ("{call} has no tensor for a C in CO1", "pass one, as in Iterate(false, tensor)"),
    "no_ub": (
        "{operand} is in UB, which a cube core does not have",
        "use a tensor in GM, or call Matmul from the vector cores, without ASCENDC_CUBE_ONLY",
    ),
    "other_position": (
        "{operand} is not in the memory that its MatmulType names",
        "give the type the position TSCM for a tensor in L1, and for no other",
    ),
    "setting_lost": (
        "{call} makes a vector core forget what it was told since its last product",
        "call {call} first",
        "this is lost",
    ),
    "not_transposable": ("{call} transposes a matrix whose MatmulType forbids that", "set ISTRANS in the MatmulType"),
    "transposed_nibbles": ("{call} cannot transpose a matrix of int4b_t", "store A with K along its rows"),
    "bias_not_planned": ("{call} gives a bias, but the tiling's isBias is 0", "call EnableBias(true) on the host"),
    "long_rows": (
        "the rows of {operand} are more than 65,535 elements apart, which one copy cannot cover",
        "set intrinsicsCheck in the MatmulConfig",
    ),
    "shallow_cache": (
        "{call} loads more tiles at once than the tiling keeps in L1",
        "make depthA1 once or twice stepM * stepKa, and depthB1 once or twice stepN * stepKb",
    ),
    "steps_without_k": (
        "with MDL, a matrix can step over several tiles only if all of K is in L1",
        "set stepM and stepN to 1, or let stepKa and stepKb cover singleCoreK",
    ),
    "no_tile": (
        "{call} has no tile to give",
        "call it once after each Iterate that returns true",
        "the last tile was computed here",
    ),
    "tile_not_taken": (
        "{call} needs L0C, which still holds the last tile",
        "take each tile with GetTensorC, or give it up with End",
        "nothing took this tile",
    ),
    "nothing_left": ("{call} has no tiles left to compute", "call SetTensorA and SetTensorB to start the next product"),
    "nothing_to_add_to": (
        "{call} is to add to the last sums, but there are none of this shape",
        "pass enPartialSum = false for the first product",
    ),
    "adds_to_several": (
        "{call} can add to the last sums only if C is a single tile",
        "make singleCoreM and singleCoreN no larger than baseM and baseN",
    ),
    "all_only": (
        "a Matmul that shares both matrices, or has the NBuffer33 policy, cannot give its result in this way",
        "use IterateAll with a GlobalTensor",
    ),
    "local_atomic": ("{call} combines atomically only with a C in GM", "give it a GlobalTensor"),
    "local_without_waiting": ("{call} brings a result to UB only if it waits for it", "leave sync true"),
    "batches_only": ("{call} is called on a Matmul whose types have a LayoutMode", "use IterateBatch"),
    "no_layout": ("{call} needs types with a LayoutMode", "give each MatmulType one, such as LayoutMode::NORMAL"),
    "two_layouts": ("{call} needs the same LayoutMode for A and B", "change one of their MatmulTypes"),
    "interleaved_nz": ("{call} takes BSNGD and SBNGD only in ND", "use CubeFormat::ND, or the layout BNGS1S2"),
    "interleaved_sequence": ("{call} cannot write BSNGD or SBNGD in sequence", "pass enSequentialWrite = false"),
}
_BASES = {Memory.L0A: "baseM * baseK", Memory.L0B: "baseK * baseN", Memory.L0C: "baseM * baseN"}


@diagnosis
def matmul_mistake(scene: Scene, mistake: str) -> Finding:
    title, help, *other = (text.format(call=scene.call, operand=scene.operand()) for text in _MISTAKES[mistake])
    return scene.finding(rules.MATMUL_MISUSE, title, "", *other, help=help)


@diagnosis
def matmul_disabled(scene: Scene, option: str, hangs: int) -> Finding:
    title = f"{scene.call} {'is never answered' if hangs else 'does nothing'}, since {option} turns it off"
    return scene.finding(rules.DEADLOCK if hangs else rules.NO_OP, title, help=f"change {option} in the MatmulConfig")


@diagnosis
def matmul_workspace(scene: Scene, bytes: int, needed: int, null: int) -> Finding:
    if null:
        help = "mark the kernel's workspace parameter __kfc_workspace__, or pass it to SetSysWorkspace first"
        return scene.finding(rules.MATMUL_MISUSE, "Matmul has no system workspace for its messages", help=help)
    title = f"Matmul's system workspace has {bytes} bytes of device memory, and needs {needed}"
    return scene.finding(rules.MATMUL_MISUSE, title, help="allocate GetLibApiWorkSpaceSize() bytes more than you use")


@diagnosis
def matmul_base(scene: Scene, memory: int, bytes: int, twice: int, capacity: int) -> Finding:
    place = Memory(memory)
    title = f"{_BASES[place]} takes {bytes} bytes{', twice over,' * twice} and {place.name} has {capacity}"
    help = "lower the tiling's base sizes" + f", or set db{place.name} to 1" * (bytes <= capacity)
    return scene.finding(rules.BUFFER_EXHAUSTED, title, help=help)


@diagnosis
def matmul_buffers(scene: Scene, memory: int, bytes: int, others: int, capacity: int) -> Finding:
    title = f"the tiling takes {bytes} bytes of {Memory(memory).name}, which has {capacity - others}"
    title += f" beside the kernel's own {others}" * bool(others)
    fields = "depthA1 and depthB1" if memory == Memory.L1 else "baseM and baseN"
    return scene.finding(rules.BUFFER_EXHAUSTED, title, help=f"lower {fields}, as SetBufferSpace does on the host")


@diagnosis
def matmul_batches(scene: Scene, bytes: int, capacity: int) -> Finding:
    title = f"the matrices of one {scene.call} take {bytes} bytes of L1, which has {capacity}"
    help = "take fewer at once; with LayoutMode::NORMAL, set batchMode to BATCH_LARGE_THAN_L1 or SINGLE_LARGE_THAN_L1"
    return scene.finding(rules.BUFFER_EXHAUSTED, title, help=help)


@diagnosis
def matmul_outside_tensor(scene: Scene, needed: int, bytes: int) -> Finding:
    given = scene.other.address not in (0, scene.origin.address)
    name = scene.there.name(0, "a tensor") if given else scene.here.name(0, "a tensor")
    title = f"{scene.call} needs {needed} bytes of {name}, which has {bytes}"
    help = "enlarge it" + ("" if given else "; one tile alone fits baseM * baseN elements only with enSequentialWrite")
    return scene.finding(rules.OUT_OF_BOUNDS, title, "", "given here" * given, help=help)


@diagnosis
def matmul_never_written(scene: Scene) -> Finding:
    name = scene.there.name(scene.other.argument, "an input")
    title = f"{scene.call} computes its result from values of {name} that were never written"
    help = "write all of it first; on a core with a smaller part, call SetSingleShape"
    return scene.finding(rules.UNINITIALIZED, title, "", "given here", help=help)


@diagnosis
def matmul_never_answers(scene: Scene, collects: int) -> Finding:
    title = f"{scene.call} waits for a result that nothing has asked for"
    if collects:
        help = "call it once for each tile of an Iterate<false>, or each round of an IterateNBatch<false>"
    else:
        help = "call it once after each asynchronous call whose waitIterateAll or waitIterateBatch is true"
    return scene.finding(rules.DEADLOCK, title, "waits for ever", help=help)
