"""The instructions that take pointers: the C API, and the compiler's intrinsics, on which the vendor builds that.

A row gives names to a function of foothill/pointers/, whose overloads are the call's forms.
"""

from collections.abc import Iterator
from dataclasses import dataclass

from foothill.engine.instructions import INSTRUCTIONS, ROUND_MODES, Family


@dataclass(frozen=True)
class Call:
    name: str  # in the C API, after `asc_`; or nothing
    function: str
    intrinsics: str = ""  # their names, with spaces between
    has_sync: bool = True  # a twin whose name ends in `_sync`, and which then drains all pipes
    by_reference: bool = False  # it has outputs

    @property
    def c_names(self) -> list[str]:
        return [f"asc_{self.name}", *[f"asc_{self.name}_sync"] * self.has_sync] if self.name else []


def _setting(name: str, function: str, intrinsics: str = "") -> Call:
    return Call(name, function, intrinsics, has_sync=False)


_ROWS = {row.name: row for row in INSTRUCTIONS}
_OPCODES = {row.name: row.opcode for row in INSTRUCTIONS}

# A row of instructions.py, its name in the C API, and its intrinsic.
_LANEWISE = """
    Add add vadd  Sub sub vsub  Mul mul vmul  Div div vdiv  Max max vmax  Min min vmin  And and vand  Or or vor
    Adds add_scalar vadds  Muls mul_scalar vmuls  Maxs max_scalar vmaxs  Mins min_scalar vmins  Axpy axpy vaxpy
    LeakyRelu leakyrelu vlrelu  Relu relu vrelu  Abs abs vabs  Exp exp vexp  Ln log vln  Sqrt sqrt vsqrt
    Reciprocal rcp vrec  Rsqrt rsqrt vrsqrt  Not not vnot  ShiftLeft shiftleft vshl  ShiftRight shiftright vshr
    MulAddDst fma vmla  FusedMulAdd mul_add vmadd  MulAddRelu mul_add_relu vmaddrelu
    MulCast mul_cast_half2int8 vmulconv_f162s8  MulCast mul_cast_half2uint8 vmulconv_f162u8
""".split()
_FUNCTIONS = {Family.UNARY: "unary", Family.BINARY: "binary", Family.SCALAR: "scalar", Family.SHIFT: "scalar"}

# How the C API and the intrinsics spell each type and each of ROUND_MODES.
_TYPE_NAMES = {
    **{f"int{bits}_t": (f"int{bits}", f"s{bits}") for bits in (8, 16, 32, 64)},
    "int4b_t": ("int4", "s4"),
    "uint8_t": ("uint8", "u8"),
    "half": ("half", "f16"),
    "bfloat16_t": ("bfloat16", "bf16"),
    "float": ("float", "f32"),
}
_MODE_NAMES = (("", ""), ("_rn", "r"), ("_rd", "f"), ("_ru", "c"), ("_rna", "a"), ("_rz", "z"), ("_ro", "o"))
_COMPARISONS = ("lt", "gt", "eq", "le", "ge", "ne")  # in the order of CMPMODE
_ORDERS = ("value_index", "index_value", "only_value", "only_index")
_ATOMIC_TYPES = {"float": "float", "float16": "half", "bfloat": "bfloat16_t"} | {
    "int": "int32_t",
    "int16": "int16_t",
    "int8": "int8_t",
}
_WIDTHS = (8, 16, 32)


def _lanewise() -> Iterator[Call]:
    for row, name, intrinsic in zip(_LANEWISE[::3], _LANEWISE[1::3], _LANEWISE[2::3], strict=True):
        yield Call(name, f"{_FUNCTIONS[_ROWS[row].family]}<{_OPCODES[row]}>", intrinsic)
    yield Call("sub_scalar", f"subtract_scalar<{_OPCODES['Adds']}>")
    yield Call("shiftright_round", f"scalar<{_OPCODES['ShiftRight']}, true>")
    for name in ("add", "sub"):
        row = f"{name.title()}Relu"
        yield Call(f"{name}_relu", f"binary<{_OPCODES[row]}, {_OPCODES[row + 'Cast']}>", f"v{name}relu")
    for mode, name in enumerate(_COMPARISONS):
        yield Call(name, f"compare<{mode}>", f"vcmp_{name} vcmpv_{name}")
        yield Call(f"{name}_scalar", f"compare_scalar<{mode}>", f"vcmpvs_{name}")


def _conversions() -> Iterator[Call]:
    for types in _ROWS["Cast"].types:
        function = f"convert<{_OPCODES['Cast']}, {types.destination}, {types.source}"
        if (types.source, types.destination) == ("int32_t", "half"):
            yield Call("deq_int322half", f"{function}>", "vconv_deq")
            continue
        name, intrinsic = map("2".join, zip(_TYPE_NAMES[types.source], _TYPE_NAMES[types.destination], strict=True))
        for mode in map(ROUND_MODES.index, types.round_modes):
            suffix, letter = _MODE_NAMES[mode]
            yield Call(name + suffix, f"{function}, {mode}>", f"vconv_{intrinsic}{letter}")
    for prefix, per_lane in (("deq", "false"), ("vdeq", "true")):
        for half, upper in (("l", "false"), ("h", "true")):
            yield Call(f"{prefix}_int162b8_{half}", f"quantize<{per_lane}, {upper}>", f"vconv_{prefix}s162b8{half}")


def _reductions() -> Iterator[Call]:
    yield Call("pair_reduce_sum", "reduce<Group::kPair, Reduction::kSum>", "vcpadd")
    yield Call("datablock_reduce_sum", "reduce<Group::kBlock, Reduction::kSum>", "vcgadd")
    yield Call("repeat_reduce_sum", "reduce<Group::kRepeat, Reduction::kSum>")
    yield Call("", "sum_repeats", "vcadd")
    for name in ("max", "min"):
        reduction = f"Reduction::k{name.title()}"
        yield Call(f"datablock_reduce_{name}", f"reduce<Group::kBlock, {reduction}>", f"vcg{name}")
        yield Call("", f"reduce<Group::kRepeat, {reduction}, VALUE_INDEX>", f"vc{name}")
        for order in _ORDERS:
            yield Call(f"repeat_reduce_{name}_{order}", f"reduce<Group::kRepeat, {reduction}, {order.upper()}>")
        yield Call(f"get_reduce_{name}_cnt", "read_extreme", has_sync=False, by_reference=True)


def _route(destination: str, source: str) -> str:
    return f"Memory::{destination}, Memory::{source}"


def _copies() -> Iterator[Call]:
    names = {"GM": "gm", "UB": "ubuf"}
    for source, destination in (("GM", "UB"), ("UB", "GM"), ("UB", "UB")):
        name, route = f"copy_{source}2{destination}".lower(), _route(destination, source)
        intrinsic = f"copy_{names[source]}_to_{names[destination]}"
        yield Call(name, f"copy<{route}>")
        yield Call("", f"copy_with_sid<{route}>", intrinsic)
        if source != destination:
            yield Call(f"{name}_align", f"copy_bytes<{route}>")
            for bits in _WIDTHS:
                yield Call("", f"copy_bytes_with_sid<{route}, uint{bits}_t>", f"{intrinsic}_align_b{bits}")
    yield _setting("set_copy_pad_val", "set_pad_value", "set_mov_pad_val")


def _cube_loads() -> Iterator[Call]:
    for memory in ("L0A", "L0B"):
        yield Call(f"copy_gm2{memory.lower()}", f"load<{_route(memory, 'GM')}>")
        yield Call(f"copy_l12{memory.lower()}", f"load<{_route(memory, 'L1')}>")
        yield Call(f"copy_l12{memory.lower()}_trans", f"load_transposed<Memory::{memory}>")
    for memory in ("L0A", "L0B", "L1"):
        yield Call(f"fill_{memory.lower()}", f"fill<Memory::{memory}>")


def _atomics() -> Iterator[Call]:
    operation = "abi::SetAtomic::Operation::k"
    yield _setting("set_atomic_none", f"set_atomic<{operation}None>", "set_atomic_none")
    for name in ("add", "max", "min"):
        yield _setting("", f"set_atomic<{operation}{name.title()}>", f"set_atomic_{name}")
        for suffix, element in _ATOMIC_TYPES.items():
            yield _setting(f"set_atomic_{name}_{suffix}", f"set_atomic<{operation}{name.title()}, {element}>")
    for element in _ATOMIC_TYPES.values():
        yield _setting("", f"set_atomic_type<{element}>", f"set_atomic_{_TYPE_NAMES[element][1]}")


_VECTOR = (
    *_lanewise(),
    *_conversions(),
    *_reductions(),
    Call("select", "select", "vsel"),
    Call("duplicate", "duplicate", "vector_dup"),
    Call("copy", "copy_lanes", "vcopy"),
    Call("gather", "gather"),
    Call("", "gather_at", "vgather"),
    Call("gather_datablock", "gather_blocks"),
    Call("", "gather_blocks_at", "vgatherb"),
    Call("reduce", "compress", "vreducev2"),
    Call("brcb", "broadcast_blocks", "vbrcb"),
    Call("transpose", "transpose", "vtranspose"),
    *(Call(f"transto5hd_b{n}", f"transpose_blocks<uint{n}_t>", f"scatter_vnchwconv_b{n}") for n in _WIDTHS),
    Call("bitsort", "sort", "vbitsort"),
    Call("mrgsort4", "merge"),
    _setting("set_va_reg", "set_block_addresses", "set_va_reg_sb"),
    _setting("set_deq_scale", "set_scale"),
    _setting("set_mask_count", "set_mask_mode<true>", "set_mask_count"),
    _setting("set_mask_norm", "set_mask_mode<false>", "set_mask_norm"),
    _setting("set_vector_mask", "set_mask", "set_vector_mask"),
    _setting("set_cmp_mask", "move_compare_mask<false>", "set_cmpmask"),
    _setting("get_cmp_mask", "move_compare_mask<true>", "get_cmpmask"),
    _setting("get_rsvd_count", "result<ResultRegister::kKept>", "get_rsvd_cnt"),
    _setting("get_vms4_sr", "read_merged"),
    _setting("", "result<ResultRegister::kExtreme>", "get_max_min_cnt"),
)

_CUBE_MOVES = (
    *_cube_loads(),
    Call("copy_gm2l1", "fetch_to_l1"),
    Call("copy_gm2l1_nd2nz", "fetch_as_nz"),
    Call("copy_l12gm", f"copy<{_route('GM', 'L1')}>"),
    Call("copy_l12l0b_sparse", "load_sparse"),
    Call("copy_l12bt", "load_bias"),
    Call("copy_l12fb", "load_scales"),
    Call("copy_l0c2gm", "copy_out<Memory::GM>"),
    Call("copy_l0c2l1", "copy_out<Memory::L1>"),
    _setting("set_l0c_copy_params", "set_matrices"),
    _setting("set_l0c_copy_prequant", "set_result_scale"),
    _setting("set_l13d_fmatrix", "set_feature_map<false>"),
    _setting("set_l13d_fmatrix_b", "set_feature_map<true>"),
    _setting("set_l13d_padding", "set_window_padding"),
    _setting("set_l13d_rpt", "set_window_repeats"),
    _setting("set_l13d_size", "set_window_boundary"),
)

_CUBE = (
    Call("mmad", "multiply"),
    Call("mmad_s4", "multiply"),
    Call("mmad_sparse", "multiply_sparse"),
    _setting("enable_hf32", "set_control_bit<abi::SetControl::kHf32, true>"),
    _setting("set_fp32_mode", "set_control_bit<abi::SetControl::kHf32, false>"),
    _setting("enable_hf32_trans", "set_control_bit<abi::SetControl::kHf32Rounding>"),
    _setting("set_mmad_direction_m", "set_control_bit<abi::SetControl::kMmadDirection, false>"),
    _setting("set_mmad_direction_n", "set_control_bit<abi::SetControl::kMmadDirection, true>"),
    _setting("set_l0c2gm_config", "set_fixpipe"),
    _setting("get_l0c2gm_relu", "fixpipe_setting<kReluTable>"),
    _setting("get_l0c2gm_prequant", "fixpipe_setting<kScaleTable>"),
    _setting("get_l0c2gm_unitflag", "fixpipe_setting<kClearsUnitFlags>"),
)

_SYNC = (
    _setting("sync", "drain_all"),
    _setting("sync_vec", "drain_all"),
    _setting("sync_pipe", "barrier"),
    _setting("sync_notify", "notify"),
    _setting("sync_wait", "wait"),
    _setting("sync_mte2", "drain_copies<PIPE_MTE2>"),
    _setting("sync_mte3", "drain_copies<PIPE_MTE3>"),
    _setting("sync_data_barrier", "data_barrier", "dsb"),
    *(_setting(f"sync_{who}_arrive", f"arrive<{mode}>") for mode, who in enumerate(("inter", "subblock", "block"))),
    *(_setting(f"sync_{who}_wait", "await_cores") for who in ("inter", "subblock", "block")),
    *(_setting(name, f"use_mutex<abi::Mutex::Action::k{name.title()}>") for name in ("lock", "unlock")),
    _setting("", "arrive_packed", "ffts_cross_core_sync"),
    _setting("", "await_cores", "wait_flag_dev"),
)

_MISCELLANY = (
    _setting("init", "initialize"),
    _setting("", "control", "get_ctrl"),
    _setting("", "set_control", "set_ctrl"),
)

# For each header of the C API: the one in foothill/pointers/ that has its functions, and its calls.
HEADERS = {
    "vector_compute": ("shuffles", _VECTOR),
    "vector_datamove": ("copies", tuple(_copies())),
    "cube_datamove": ("cube", _CUBE_MOVES),
    "cube_compute": ("cube", _CUBE),
    "atomic": ("control", tuple(_atomics())),
    "sync": ("control", _SYNC),
    "misc": ("control", _MISCELLANY),
}
C_NAMES = {name for _, calls in HEADERS.values() for call in calls for name in call.c_names}
INTRINSICS = {name: call for _, calls in HEADERS.values() for call in calls for name in call.intrinsics.split()}
