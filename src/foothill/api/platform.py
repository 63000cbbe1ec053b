"""What tiling/platform/platform_ascendc.h asks about a chip."""

from foothill import chips
from foothill.abi.ctype import U32, U64, Out
from foothill.abi.header import Header
from foothill.abi.structs import Struct
from foothill.api.headers import TILING_LIBRARIES
from foothill.errors import AclError, UsageError
from foothill.runtime.thread import Thread
from foothill.status import Status

# Each value of SocVersion, by how its chips' names begin. Atlas A3 counts as ASCEND910B.
_SOC_VERSIONS = {"Ascend910": 1, "Ascend310P": 2, "Ascend310B": 3, "Ascend950": 4, "Ascend350": 22}
_SOC_VERSIONS |= {"KirinX90": 19, "Kirin9030": 20}
_SPLIT_ARCHES = (2201, 3510)  # whose cube and vector units are cores of their own
_QUANTIZATION_BYTES = {2201: 2048, 3002: 2048, 3510: 4096, 3003: 2048, 3113: 2048}  # the first part of FIXBUF

header = Header("foothill/platform.h", includes=["acl/acl_base.h"], libraries=TILING_LIBRARIES)


@header.struct("foothillPlatform")
class Platform(Struct):
    arch: U32
    socVersion: U32
    cubeCores: U32
    vectorCores: U32
    extraVectorCores: U32
    ub: U64
    l1: U64
    l0a: U64
    l0b: U64
    l0c: U64
    bias: U64
    fixbuf: U64
    l2: U64
    hbm: U64


@header.function("foothillGetPlatform")
def get_platform(thread: Thread, soc_name: str | None, platform: Out[Platform]) -> None:
    """Of the named chip, or else of the card's."""
    try:
        chip = thread.process.machine.chip if soc_name is None else chips.find(soc_name)
    except UsageError as error:
        raise AclError(Status.INVALID_PARAM, str(error), help="`foothill chips` lists the names") from None
    local = {name.lower(): chip.local_kib.get(name, 0) * 1024 for name in ("UB", "L1", "L0A", "L0B", "L0C", "BIAS")}
    platform.set(
        Platform(
            arch=chip.arch,
            socVersion=next(value for start, value in _SOC_VERSIONS.items() if chip.name.startswith(start)),
            cubeCores=chip.cube_cores,
            vectorCores=chip.vector_cores if chip.arch in _SPLIT_ARCHES else chip.cube_cores,
            extraVectorCores=chip.vector_cores if chip.arch == 2002 else 0,
            fixbuf=_QUANTIZATION_BYTES.get(chip.arch, 0),
            l2=chip.l2_bytes,
            hbm=chip.memory_bytes,
            **local,
        )
    )
