"""TDT channels, which carry datasets of tensors."""

import os
from dataclasses import dataclass, replace
from enum import IntEnum

from foothill import address_space
from foothill.abi.ctype import I32, I64, U32, Address, Const, In, Out, Size
from foothill.abi.header import Header
from foothill.api.headers import require
from foothill.chips import Feature
from foothill.errors import AclError
from foothill.operators.datatype import DataType
from foothill.runtime.queues import MAX_NAME_BYTES, Queue, read_payload
from foothill.runtime.resource import Resource
from foothill.runtime.thread import Thread
from foothill.status import Status

_MAX_DIMENSIONS = 128

acl_tdt = Header("acl/acl_tdt.h", includes=["acl/acl_base.h"], libraries=["acl_tdt_channel"])


@acl_tdt.enum("acltdtTensorType", "ACL_TENSOR_DATA_", invalid=None)
class Kind(IntEnum):
    UNDEFINED = -1
    TENSOR = 0
    END_OF_SEQUENCE = 1
    ABNORMAL = 2
    SLICE_TENSOR = 3
    END_TENSOR = 4


@dataclass(frozen=True)
class Content:
    kind: Kind
    dims: tuple[int, ...] = ()
    data_type: DataType = DataType.DT_UNDEFINED
    address: int = 0
    size: int = 0


class Item(Resource):
    noun = "data item"

    def __init__(self, thread: Thread, content: Content) -> None:
        super().__init__(thread.process.handles, thread.site)
        self.content = content


class Dataset(Resource):
    noun = "dataset"

    def __init__(self, thread: Thread) -> None:
        super().__init__(thread.process.handles, thread.site)
        self.items: list[Item] = []
        self.received = False  # if so, it owns its items and their data

    def drop_received(self, thread: Thread) -> None:
        if self.received:
            items, self.items = self.items, []
            for item in items:
                item.destroy(thread.site)
                thread.invoke(thread.process.services.free, item.content.address)


class Channel(Resource):
    noun = "channel"

    def __init__(self, thread: Thread, queue: Queue[list[tuple[Content, bytes]]]) -> None:
        super().__init__(thread.process.handles, thread.site)
        self.queue = queue


acl_tdt.handle(Item, "acltdtDataItem", opaque_struct=True)
acl_tdt.handle(Dataset, "acltdtDataset", opaque_struct=True)
acl_tdt.handle(Channel, "acltdtChannelHandle", opaque_struct=True)


def _check_dims(dims: object, count: int) -> None:
    if (dims is None) != (count == 0):
        raise AclError(Status.INVALID_PARAM, "`dims` must be NULL exactly when `dimNum` is 0")


@acl_tdt.function("acltdtCreateDataItem")
def create_data_item(
    thread: Thread,
    tdt_type: Kind,
    dims: In[I64] | None,
    dim_num: Size,
    data_type: DataType,
    data: Address | None,
    size: Size,
) -> Item:
    """The item refers to the data, which is read when it is sent."""
    _check_dims(dims, dim_num)
    most = _MAX_DIMENSIONS if tdt_type is Kind.TENSOR else 0
    if dim_num > most:
        raise AclError(Status.INVALID_PARAM, f"`dimNum` is {dim_num}, and such an item has at most {most} dimensions")
    if tdt_type is not Kind.TENSOR:
        return Item(thread, Content(tdt_type))
    return Item(thread, Content(tdt_type, tuple(dims.take(dim_num) if dims else ()), data_type, data or 0, size))


@acl_tdt.function("acltdtDestroyDataItem")
def destroy_data_item(thread: Thread, data_item: Item) -> None:
    data_item.destroy(thread.site)


@acl_tdt.function("acltdtGetTensorTypeFromItem")
def get_tensor_type(thread: Thread, data_item: Const[Item] | None) -> Kind:
    return data_item.content.kind if data_item else Kind.UNDEFINED


@acl_tdt.function("acltdtGetDataTypeFromItem")
def get_data_type(thread: Thread, data_item: Const[Item] | None) -> DataType:
    return data_item.content.data_type if data_item else DataType.DT_UNDEFINED


@acl_tdt.function("acltdtGetDataAddrFromItem")
def get_data_addr(thread: Thread, data_item: Const[Item]) -> Address:
    return data_item.content.address


@acl_tdt.function("acltdtGetDataSizeFromItem")
def get_data_size(thread: Thread, data_item: Const[Item]) -> Size:
    return data_item.content.size


@acl_tdt.function("acltdtGetDimNumFromItem")
def get_dim_num(thread: Thread, data_item: Const[Item]) -> Size:
    return len(data_item.content.dims)


@acl_tdt.function("acltdtGetDimsFromItem")
def get_dims(thread: Thread, data_item: Const[Item], dims: Out[I64] | None, dim_num: Size) -> None:
    _check_dims(dims, dim_num)
    if dim_num < len(data_item.content.dims):
        raise AclError(Status.INVALID_PARAM, f"`dimNum` is {dim_num}, but the item has {len(data_item.content.dims)}")
    if dims:
        dims.put(data_item.content.dims)


@acl_tdt.function("acltdtGetSliceInfoFromItem")
def get_slice_info(thread: Thread, data_item: Const[Item], slice_num: Out[Size], slice_id: Out[Size]) -> None:
    """Only an operator on the device slices a tensor, so a host's items have no slices."""
    slice_num.set(0)
    slice_id.set(0)


@acl_tdt.function("acltdtCreateDataset")
def create_dataset(thread: Thread) -> Dataset:
    return Dataset(thread)


@acl_tdt.function("acltdtDestroyDataset")
def destroy_dataset(thread: Thread, dataset: Dataset) -> None:
    dataset.destroy(thread.site)
    dataset.drop_received(thread)


@acl_tdt.function("acltdtAddDataItem")
def add_data_item(thread: Thread, dataset: Dataset, data_item: Item) -> None:
    if dataset.received:
        raise AclError(Status.FEATURE_UNSUPPORTED, "the dataset was received", help="add to a dataset of your own")
    addresses = [item.content.address for item in (*dataset.items, data_item)]
    if len({address in address_space.DEVICE for address in addresses if address}) > 1:
        raise AclError(Status.INVALID_PARAM, "a dataset cannot mix host and device memory")
    dataset.items.append(data_item)


@acl_tdt.function("acltdtGetDataItem")
def get_data_item(thread: Thread, dataset: Const[Dataset], index: Size) -> Item:
    if index >= len(dataset.items):
        raise AclError(Status.INVALID_PARAM, f"`index` is {index}, but the dataset has {len(dataset.items)} items")
    return dataset.items[index]


@acl_tdt.function("acltdtGetDatasetSize")
def get_dataset_size(thread: Thread, dataset: Const[Dataset]) -> Size:
    return len(dataset.items)


@acl_tdt.function("acltdtGetDatasetName")
def get_dataset_name(thread: Thread, dataset: Const[Dataset]) -> str:
    """Only an operator on the device names a dataset, so a host's has the empty name."""
    return ""


@acl_tdt.function("acltdtCreateChannelWithCapacity")
def create_channel(thread: Thread, device_id: U32, name: str, capacity: Size) -> Channel:
    require(thread, Feature.CHANNELS, "TDT channels")
    if len(os.fsencode(name)) > MAX_NAME_BYTES:
        raise AclError(Status.INVALID_PARAM, f"`name` is longer than {MAX_NAME_BYTES} bytes")
    return Channel(thread, Queue(thread.process.devices.device(device_id), name, capacity))


@acl_tdt.function("acltdtStopChannel")
def stop_channel(thread: Thread, handle: Channel) -> None:
    """As in CANN, this leaves a channel with a capacity as it is."""


@acl_tdt.function("acltdtCleanChannel")
def clean_channel(thread: Thread, handle: Channel) -> None:
    handle.queue.clear(thread)


@acl_tdt.function("acltdtDestroyChannel")
def destroy_channel(thread: Thread, handle: Channel) -> None:
    handle.destroy(thread.site)
    handle.queue.close(thread)


@acl_tdt.function("acltdtQueryChannelSize")
def query_channel_size(thread: Thread, handle: Const[Channel], size: Out[Size]) -> None:
    size.set(len(handle.queue.entries))


@acl_tdt.function("acltdtSendTensor")
def send_tensor(thread: Thread, handle: Const[Channel], dataset: Const[Dataset], timeout: I32) -> None:
    entry = []
    for index, item in enumerate(list(dataset.items)):
        if item.destroyed_at:
            raise item.refuse_stale(f"dataset[{index}]", item.destroyed_at)
        content = item.content
        if content.kind not in (Kind.TENSOR, Kind.END_OF_SEQUENCE, Kind.ABNORMAL):
            raise AclError(Status.INVALID_PARAM, f"item {index} is of the type {content.kind:d}, which cannot be sent")
        entry.append((content, read_payload(thread, content.address, content.size) if content.size else b""))
    handle.queue.put(thread, entry, timeout)


@acl_tdt.function("acltdtReceiveTensor")
def receive_tensor(thread: Thread, handle: Const[Channel], dataset: Dataset, timeout: I32) -> None:
    """The data arrives in host memory, which lasts until the dataset receives again or is destroyed."""
    if dataset.items and not dataset.received:
        raise AclError(Status.INVALID_PARAM, "the dataset holds items of yours", help="receive into an empty dataset")
    entry = handle.queue.take(thread, timeout)
    dataset.drop_received(thread)
    dataset.received = True
    for content, data in entry:
        dataset.items.append(Item(thread, replace(content, address=thread.place(data) if data else 0)))
