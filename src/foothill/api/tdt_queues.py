"""TDT queues and their routes, as a host sees them."""

import os
from enum import IntEnum
from typing import NamedTuple

from foothill.abi.ctype import I32, U32, Address, Const, Out, Size
from foothill.abi.header import Header
from foothill.api.buffers import USER_DATA_BYTES
from foothill.errors import AclError
from foothill.runtime.environment import read_text
from foothill.runtime.queues import MAX_NAME_BYTES, Message, Queues, read_payload, write_payload
from foothill.runtime.resource import Resource
from foothill.runtime.thread import Thread
from foothill.status import Status

_DEFAULT_DEPTH = 8
_UNBOUND, _BOUND = 0, 1

tdt = Header("acl/acl_tdt_queue.h", includes=["acl/acl_base.h"], libraries=["acl_tdt_queue"])
tdt.macros("ACL_TDT_QUEUE_PERMISSION_", {"MANAGE": 1, "DEQUEUE": 2, "ENQUEUE": 4}, "{}")
tdt.macros("ACL_TDT_QUEUE_ROUTE_", {"UNBIND": _UNBOUND, "BIND": _BOUND, "BIND_ABNORMAL": 2}, "{}")


@tdt.enum("acltdtQueueAttrType", "ACL_TDT_QUEUE_")
class AttributeField(IntEnum):
    NAME_PTR = 0
    DEPTH_UINT32 = 1


@tdt.enum("acltdtQueueRouteParamType", "ACL_TDT_QUEUE_ROUTE_")
class RouteField(IntEnum):
    SRC_UINT32 = 0
    DST_UINT32 = 1
    STATUS_INT32 = 2


@tdt.enum("acltdtQueueRouteQueryMode", "ACL_TDT_QUEUE_ROUTE_QUERY_")
class QueryMode(IntEnum):
    SRC = 0
    DST = 1
    SRC_AND_DST = 2
    ABNORMAL = 100


@tdt.enum("acltdtQueueRouteQueryInfoParamType", "ACL_TDT_QUEUE_ROUTE_QUERY_")
class QueryField(IntEnum):
    MODE_ENUM = 0
    SRC_ID_UINT32 = 1
    DST_ID_UINT32 = 2


@tdt.enum("acltdtAllocBufType", "ACL_TDT_")
class BufferKind(IntEnum):
    NORMAL_MEM = 0
    DVPP_MEM = 1


class Link(NamedTuple):
    source: int
    destination: int
    status: int = _UNBOUND


class Attributes(Resource):
    noun = "queue attribute"

    def __init__(self, thread: Thread) -> None:
        self.name_address = thread.place(bytes(MAX_NAME_BYTES))  # the program may ask for a pointer to it
        self.depth = _DEFAULT_DEPTH
        super().__init__(thread.process.handles, thread.site)


class Route(Resource):
    noun = "queue route"

    def __init__(self, thread: Thread, link: Link) -> None:
        super().__init__(thread.process.handles, thread.site)
        self.link = link


class RouteList(Resource):
    noun = "route list"

    def __init__(self, thread: Thread) -> None:
        super().__init__(thread.process.handles, thread.site)
        self.links: list[Link] = []


class Query(Resource):
    noun = "route query"

    def __init__(self, thread: Thread) -> None:
        super().__init__(thread.process.handles, thread.site)
        self.fields: dict[QueryField, int] = {}


tdt.handle(Attributes, "acltdtQueueAttr", opaque_struct=True)
tdt.handle(Route, "acltdtQueueRoute", opaque_struct=True)
tdt.handle(RouteList, "acltdtQueueRouteList", opaque_struct=True)
tdt.handle(Query, "acltdtQueueRouteQueryInfo", opaque_struct=True)


def _read_field(thread: Thread, address: int, length: int, size: int) -> int:
    if length > size:
        raise AclError(Status.INVALID_PARAM, f"`len` is {length}, but the value has {size} bytes")
    return int.from_bytes(thread.process.host.read(address, length), "little")


def _write_field(thread: Thread, address: int, room: int, value: int, size: int) -> int:
    if room < size:
        raise AclError(Status.INVALID_PARAM, f"`len` is {room}, but the value has {size} bytes")
    thread.process.host.write(address, value.to_bytes(size, "little"))
    return size


@tdt.function("acltdtCreateQueueAttr")
def create_attributes(thread: Thread) -> Attributes:
    return Attributes(thread)


@tdt.function("acltdtDestroyQueueAttr")
def destroy_attributes(thread: Thread, attr: Const[Attributes]) -> None:
    attr.destroy(thread.site)
    thread.invoke(thread.process.services.free, attr.name_address)


@tdt.function("acltdtSetQueueAttr")
def set_attribute(thread: Thread, attr: Attributes, type: AttributeField, len: Size, param: Const[Address]) -> None:
    if type is AttributeField.DEPTH_UINT32:
        attr.depth = _read_field(thread, param, len, 4)
    else:
        thread.process.host.write(attr.name_address, _name_at(thread, _read_field(thread, param, len, 8)))


def _name_at(thread: Thread, address: int) -> bytes:
    if not address:
        raise AclError(Status.INVALID_PARAM, "the name is NULL")
    name = os.fsencode(read_text(thread, address))
    if len(name) > MAX_NAME_BYTES:
        raise AclError(Status.INVALID_PARAM, f"the name is longer than {MAX_NAME_BYTES} bytes")
    return name + b"\0"


@tdt.function("acltdtGetQueueAttr")
def get_attribute(
    thread: Thread, attr: Const[Attributes], type: AttributeField, len: Size, param_ret_size: Out[Size], param: Address
) -> None:
    value, size = (attr.depth, 4) if type is AttributeField.DEPTH_UINT32 else (attr.name_address, 8)
    param_ret_size.set(_write_field(thread, param, len, value, size))


@tdt.function("acltdtCreateQueue")
def create_queue(thread: Thread, attr: Const[Attributes] | None, qid: Out[U32]) -> None:
    name, depth = (read_text(thread, attr.name_address), attr.depth) if attr else ("", _DEFAULT_DEPTH)
    qid.set(thread.process.part(Queues).create(thread.context.device, name, depth))


@tdt.function("acltdtDestroyQueue")
def destroy_queue(thread: Thread, qid: U32) -> None:
    thread.process.part(Queues).destroy(thread, qid)


def _check_sizes(data_size: int, user_data_size: int) -> None:
    if data_size == 0:
        raise AclError(Status.INVALID_PARAM, "`dataSize` is 0")
    if user_data_size > USER_DATA_BYTES:
        raise AclError(Status.RT_PARAM_INVALID, f"`userDataSize` is {user_data_size}, more than {USER_DATA_BYTES}")


@tdt.function("acltdtEnqueueData")
def enqueue_data(
    thread: Thread,
    qid: U32,
    data: Const[Address],
    data_size: Size,
    user_data: Const[Address] | None,
    user_data_size: Size,
    timeout: I32,
    rsv: U32,
) -> None:
    _check_sizes(data_size, user_data_size)
    queues = thread.process.part(Queues)
    note = thread.process.host.read(user_data, user_data_size) if user_data else b""
    message = Message(read_payload(thread, data, data_size), note.ljust(USER_DATA_BYTES, b"\0"))
    queues.find(thread, qid).put(thread, message, timeout)
    queues.forward(thread)


@tdt.function("acltdtDequeueData")
def dequeue_data(
    thread: Thread,
    qid: U32,
    data: Address,
    data_size: Size,
    ret_data_size: Out[Size],
    user_data: Address | None,
    user_data_size: Size,
    timeout: I32,
) -> None:
    _check_sizes(data_size, user_data_size)
    queues = thread.process.part(Queues)
    queue = queues.find(thread, qid)
    size = len(queue.peek(thread, timeout).data)
    ret_data_size.set(size)
    if size > data_size:
        raise AclError(Status.RT_PARAM_INVALID, f"the message has {size} bytes, and `dataSize` is {data_size}")
    message = queue.take(thread, 0)
    queues.forward(thread)
    write_payload(thread, data, message.data)
    if user_data:
        thread.process.host.write(user_data, message.user_data[:user_data_size])


@tdt.function("acltdtCreateQueueRoute")
def create_route(thread: Thread, src_id: U32, dst_id: U32) -> Route:
    return Route(thread, Link(src_id, dst_id))


@tdt.function("acltdtDestroyQueueRoute")
def destroy_route(thread: Thread, route: Const[Route]) -> None:
    route.destroy(thread.site)


@tdt.function("acltdtGetQueueRouteParam")
def get_route_field(
    thread: Thread, route: Const[Route], type: RouteField, len: Size, param_ret_size: Out[Size], param: Address
) -> None:
    param_ret_size.set(_write_field(thread, param, len, route.link[type], 4))


@tdt.function("acltdtCreateQueueRouteList")
def create_route_list(thread: Thread) -> RouteList:
    return RouteList(thread)


@tdt.function("acltdtDestroyQueueRouteList")
def destroy_route_list(thread: Thread, route_list: Const[RouteList]) -> None:
    route_list.destroy(thread.site)


@tdt.function("acltdtAddQueueRoute")
def add_route(thread: Thread, route_list: RouteList, route: Const[Route]) -> None:
    route_list.links.append(route.link)


@tdt.function("acltdtGetQueueRoute")
def get_route(thread: Thread, route_list: Const[RouteList], index: Size, route: Route) -> None:
    if index >= len(route_list.links):
        raise AclError(Status.INVALID_PARAM, f"`index` is {index}, but the list has {len(route_list.links)} routes")
    route.link = route_list.links[index]


@tdt.function("acltdtGetQueueRouteNum")
def get_route_count(thread: Thread, route_list: Const[RouteList]) -> Size:
    return len(route_list.links)


@tdt.function("acltdtBindQueueRoutes")
def bind_routes(thread: Thread, q_route_list: RouteList) -> None:
    for index, link in enumerate(q_route_list.links):
        thread.process.part(Queues).bind(thread, link.source, link.destination)
        q_route_list.links[index] = link._replace(status=_BOUND)


@tdt.function("acltdtUnbindQueueRoutes")
def unbind_routes(thread: Thread, q_route_list: RouteList) -> None:
    queues = thread.process.part(Queues)
    q_route_list.links = [link._replace(status=_UNBOUND) for link in q_route_list.links]
    queues.routes = [route for route in queues.routes if Link(*route) not in q_route_list.links]
    queues.forward(thread)


@tdt.function("acltdtCreateQueueRouteQueryInfo")
def create_query(thread: Thread) -> Query:
    return Query(thread)


@tdt.function("acltdtDestroyQueueRouteQueryInfo")
def destroy_query(thread: Thread, info: Const[Query]) -> None:
    info.destroy(thread.site)


@tdt.function("acltdtSetQueueRouteQueryInfo")
def set_query_field(thread: Thread, param: Query, type: QueryField, len: Size, value: Const[Address]) -> None:
    param.fields[type] = _read_field(thread, value, len, 4)


_QUERIED_ENDS: dict[int | None, list[QueryField]] = {
    QueryMode.SRC: [QueryField.SRC_ID_UINT32],
    QueryMode.DST: [QueryField.DST_ID_UINT32],
    QueryMode.SRC_AND_DST: [QueryField.SRC_ID_UINT32, QueryField.DST_ID_UINT32],
    QueryMode.ABNORMAL: [],
}


@tdt.function("acltdtQueryQueueRoutes")
def query_routes(thread: Thread, query_info: Const[Query], q_route_list: RouteList) -> None:
    fields = query_info.fields
    ends = _QUERIED_ENDS.get(fields.get(QueryField.MODE_ENUM))
    if ends is None or any(end not in fields for end in ends):
        raise AclError(Status.INVALID_PARAM, "the query lacks a valid mode, or a queue id that its mode needs")
    for source, destination in thread.process.part(Queues).routes if ends else ():  # none is ever abnormal
        ids = {QueryField.SRC_ID_UINT32: source, QueryField.DST_ID_UINT32: destination}
        if all(ids[end] == fields[end] for end in ends):
            q_route_list.links.append(Link(source, destination, _BOUND))
