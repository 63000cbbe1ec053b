"""The CANN release that Foothill models, and what it can do on this chip."""

import struct
from enum import IntEnum
from typing import Annotated

from foothill.abi.ctype import I32, Char, Out, PointerType, Size, StringType, array
from foothill.abi.structs import Struct
from foothill.api.headers import acl_base_rt, acl_rt
from foothill.chips import Chip, Feature
from foothill.errors import AclError
from foothill.runtime.process import Process
from foothill.runtime.thread import Thread
from foothill.status import Status

_INTERFACE = {"MAJOR_VERSION": 1, "MINOR_VERSION": 17, "PATCH_VERSION": 0}
_RELEASE = (9, 1, 0)
_VERSION_BYTES = 128
_PART_BYTES = 64
# The packages of a full installation. Foothill has no driver or firmware whose version it could give.
_PACKAGES = """
    cann runtime compiler hccl toolkit opp opp-kernel asc-devkit bisheng-compiler opbase ops-math ops-nn ops-cv
    ops-transformer ops-legacy
""".split()

acl_rt.macros("ACL_", _INTERFACE, "{}")
acl_rt.macros("ACL_PKG_VERSION_", {"MAX_SIZE": _VERSION_BYTES, "PARTS_MAX_SIZE": _PART_BYTES}, "{}")
PackageName = Annotated[str, StringType("char*")]


@acl_rt.function("aclrtGetVersion")
def get_version(thread: Thread, major_version: Out[I32], minor_version: Out[I32], patch_version: Out[I32]) -> None:
    for output, value in zip((major_version, minor_version, patch_version), _INTERFACE.values(), strict=True):
        output.set(value)


@acl_rt.enum("aclCANNPackageName", "ACL_PKG_NAME_")
class Package(IntEnum):
    CANN = 0
    RUNTIME = 1
    COMPILER = 2
    HCCL = 3
    TOOLKIT = 4
    OPP = 5
    OPP_KERNEL = 6
    DRIVER = 7


@acl_rt.struct("aclCANNPackageVersion")
class PackageVersion(Struct):
    version: Annotated[bytes, array(Char, _VERSION_BYTES)]
    majorVersion: Annotated[bytes, array(Char, _PART_BYTES)]
    minorVersion: Annotated[bytes, array(Char, _PART_BYTES)]
    releaseVersion: Annotated[bytes, array(Char, _PART_BYTES)]
    patchVersion: Annotated[bytes, array(Char, _PART_BYTES)]
    reserved: Annotated[bytes, array(Char, _VERSION_BYTES)]


def _version_of(package: str) -> tuple[int, int, int]:
    if package.replace("_", "-") not in _PACKAGES:
        raise AclError(Status.INVALID_FILE, f"the package {package!r} is not installed", rule=None)
    return _RELEASE


@acl_rt.function("aclsysGetCANNVersion")
def get_cann_version(thread: Thread, name: Package, version: Out[PackageVersion]) -> None:
    major, minor, release = (b"%d" % part for part in _version_of(name.name.lower()))
    whole = b".".join([major, minor, release])
    version.set(
        PackageVersion(version=whole, majorVersion=major, minorVersion=minor, releaseVersion=release, patchVersion=b"0")
    )


@acl_rt.function("aclsysGetVersionStr")
def get_version_str(thread: Thread, pkg_name: PackageName, version_str: Out[Char]) -> None:
    version_str.put_text(".".join(map(str, _version_of(pkg_name))), _VERSION_BYTES)


@acl_rt.function("aclsysGetVersionNum")
def get_version_num(thread: Thread, pkg_name: PackageName, version_num: Out[I32]) -> None:
    major, minor, patch = _version_of(pkg_name)
    version_num.set(major * 10_000_000 + minor * 100_000 + patch * 1000)


@acl_base_rt.enum("aclCannAttr", "ACL_CANN_ATTR_")
class CannAttribute(IntEnum):
    UNDEFINED = -1
    INF_NAN = 0
    BF16 = 1
    JIT_COMPILE = 2


def _attributes(chip: Chip) -> dict[CannAttribute, bool]:
    return {
        CannAttribute.INF_NAN: Feature.INF_NAN in chip.features,
        CannAttribute.BF16: chip.bfloat16,
        CannAttribute.JIT_COMPILE: True,
    }


class _AttributeList:
    """A part of a process: the list on its heap, which lasts for good."""

    def __init__(self, process: Process) -> None:
        self.address = 0


@acl_base_rt.function("aclGetCannAttributeList")
def get_cann_attribute_list(
    thread: Thread, cann_attr_list: Out[Annotated[int, PointerType("const aclCannAttr*")]], num: Out[Size]
) -> None:
    present = [attribute for attribute, has in _attributes(thread.process.machine.chip).items() if has]
    placed = thread.process.part(_AttributeList)
    placed.address = placed.address or thread.place(struct.pack(f"{len(present)}i", *present))
    cann_attr_list.set(placed.address)
    num.set(len(present))


@acl_base_rt.function("aclGetCannAttribute")
def get_cann_attribute(thread: Thread, cann_attr: CannAttribute, value: Out[I32]) -> None:
    if cann_attr is CannAttribute.UNDEFINED:
        raise AclError(Status.INVALID_PARAM, "`cannAttr` is ACL_CANN_ATTR_UNDEFINED")
    value.set(_attributes(thread.process.machine.chip)[cann_attr])
