"""Groups of cores. Only a driver's tool creates them, so a chip that has the feature still has no group."""

from enum import IntEnum

from foothill.abi.ctype import I32, U32, Address, Const, Out, Size
from foothill.api.headers import acl_rt, require
from foothill.chips import Feature
from foothill.errors import AclError
from foothill.runtime.resource import Resource
from foothill.runtime.thread import Thread
from foothill.status import Status

_MAX_GROUP_ID = 3


class GroupInfo(Resource):
    """With no group to describe, CANN makes none. The calls that take one refuse whatever they get."""

    noun = "group description"


acl_rt.handle(GroupInfo, "aclrtGroupInfo", opaque_struct=True)


@acl_rt.enum("aclrtGroupAttr", "ACL_GROUP_")
class GroupAttribute(IntEnum):
    AICORE_INT = 0
    AIV_INT = 1
    AIC_INT = 2
    SDMANUM_INT = 3
    ASQNUM_INT = 4
    GROUPID_INT = 5


@acl_rt.function("aclrtGetGroupCount")
def get_group_count(thread: Thread, count: Out[U32]) -> None:
    require(thread, Feature.GROUPS, "groups of cores")
    count.set(0)


@acl_rt.function("aclrtSetGroup")
def set_group(thread: Thread, group_id: I32) -> None:
    require(thread, Feature.GROUPS, "groups of cores")
    status = Status.RT_GROUP_NOT_CREATE if 0 <= group_id <= _MAX_GROUP_ID else Status.RT_PARAM_INVALID
    raise AclError(status, f"device {thread.context.use.device_id} has no group {group_id}")


@acl_rt.function("aclrtCreateGroupInfo")
def create_group_info(thread: Thread) -> GroupInfo | None:
    require(thread, Feature.GROUPS, "groups of cores")
    return None


@acl_rt.function("aclrtDestroyGroupInfo")
def destroy_group_info(thread: Thread, group_info: GroupInfo) -> None:
    group_info.destroy(thread.site)


@acl_rt.function("aclrtGetAllGroupInfo")
def get_all_group_info(thread: Thread, group_info: GroupInfo) -> None:
    raise AclError(Status.RT_GROUP_NOT_CREATE, "the device has no groups")


@acl_rt.function("aclrtGetGroupInfoDetail")
def get_group_info_detail(
    thread: Thread,
    group_info: Const[GroupInfo],
    group_index: I32,
    attr: GroupAttribute,
    attr_value: Address,
    value_len: Size,
    param_ret_size: Out[Size],
) -> None:
    raise AclError(Status.INVALID_PARAM, f"the device has no group {group_index}")
