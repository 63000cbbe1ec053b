"""Tells a gap in Foothill from a mistake in the user's code, when a compile fails on a missing name."""

import re
from pathlib import Path

from foothill.engine.instructions import INSTRUCTIONS
from foothill.findings import rules

_QUOTED = "['\u2018](?:AscendC::)?(\\w+)['\u2019]"
_MISSING = re.compile(
    rf"{_QUOTED} (?:is not a member of|was not declared|has not been declared|does not name a|in namespace)"
    rf"|{_QUOTED} is not a namespace"
    rf"|no member named {_QUOTED}"
    rf"|unknown type name {_QUOTED}"
    r"|undefined reference to .(\w+)"
    r"|fatal error: (\S+): No such file"
)
_VENDOR_NAME = re.compile(
    r"acl(rt|nn|mdl|tdt|prof|op|sys|[A-Z])\w+|ACL_\w+|asc_\w+|rts?[A-Z]\w+|Get\w+TmpSize"
    r"|__\w+2\w+_sat|__hcmadd|__is(Global|Ubuf|Local)|__cvta_\w+"
)
_VENDOR_HEADER = re.compile(
    r"(acl|aclnn|aclnnop|(adv|basic|c|simt|tensor)_api|ascendc|lib|register|tiling|kernel_tiling)/\S+|aclnn_\w+\.h"
    r"|exe_graph/\S+|graph/operator\w*\.h"
)

# Foothill has these, as the vendor does, for dav-3510 alone.
_ONLY_3510 = {name for row in INSTRUCTIONS if not row.types for name in (row.name, row.older_name)} | set(
    """AllocMutexID AtomicAdd AtomicCas AtomicExch AtomicMax AtomicMin DataCopyL1ToUB DataCopyMVType
    DeInterleave Dn2NzParams FixpipeParamsArch3510 FixpipeParamsC310 GetRuntimeUBSize GetUBSizeInBytes GetVecLen
    Interleave LoadData2dTransposeParamsV2 LoadDataRepeatParamWithStride LoadDataWithStride LoopModeParams Mutex MutexID
    NdDmaConfig NdDmaDci NdDmaLoopInfo NdDmaParams Nop Nz2DnParams PaddingMode ReleaseMutexID ResetCtrlSpr
    ResetLoopModePara Scatter SetLoadDataRepeatWithStride SetLoopModePara""".split()
)

# Parts of dav-3510 that are missing as a whole, by the names through which a program first meets them.
_AREAS = {
    "the register API": re.compile(r"Reg|MicroAPI|RegTensor|MaskReg|__VEC_SCOPE__|vector_(bool|b?[fsu]\d+)"),
    "the tensor API": re.compile(r"Te|tensor_api/\S+"),
    "the 8-bit and 4-bit floating-point types": re.compile(
        r"(mx_)?fp(8|4x2)_e\dm\d(fn)?_t|hifloat(8|4x2)_t|float[48]_e\dm\d(x2)?_t|V?QF322(FP8|HIF8)_PRE\w*|CAST_HYBRID"
    ),
    "the MX formats": re.compile(r"MmadMx|LoadData2DMxParams"),
    "complex numbers": re.compile(r"complex(32|64)"),
    "SyncAll with a config": re.compile(r"SyncAllConfig"),
}


def explain(diagnostics: str) -> str:
    """A closing note that names what is missing, or nothing."""
    plain = re.sub(r"\x1b\[[\d;]*[mK]", "", diagnostics)
    missing = dict.fromkeys(next(filter(None, match.groups())) for match in _MISSING.finditer(plain))
    elsewhere = ", ".join(name for name in missing if name in _ONLY_3510)
    note = f"note: {elsewhere}: only for Ascend 950\n   = help: compile with --npu-arch=dav-3510\n" if elsewhere else ""
    return note + _lacking([name for name in missing if name not in _ONLY_3510])


def _lacking(missing: list[str]) -> str:
    known = []
    for area, pattern in _AREAS.items():
        if names := list(filter(pattern.fullmatch, missing)):
            known.append(f"{area} ({', '.join(names)})")
            missing = [name for name in missing if name not in names]
    ascend_c = set(Path(__file__).with_name("ascend_c_names.txt").read_text().split())
    known += [name for name in missing if name in ascend_c]
    likely = [name for name in missing if _VENDOR_NAME.fullmatch(name) or _VENDOR_HEADER.fullmatch(name)]
    if not known and not likely:
        return ""
    caveat = " (unless that is a misspelling)" if likely else ""
    return (
        f"error[unsupported]: Foothill lacks {', '.join(known + likely)}{caveat}\n   = help: {rules.UNSUPPORTED.help}\n"
    )
