"""Offline models, whose kernels are machine code of the real cores. Every way to load one says so."""

from dataclasses import replace
from typing import Annotated, Any, NoReturn

from foothill.abi.ctype import U32, Address, Const, Out, PointerType, Size, ctype_of
from foothill.api.headers import acl_mdl
from foothill.errors import unsupported
from foothill.runtime.thread import Thread

acl_mdl.define("typedef struct aclmdlConfigHandle aclmdlConfigHandle;")

_FILE = {"modelPath": str}
_BYTES = {"model": Const[Address], "modelSize": Size}
_ID = {"modelId": Out[U32]}
_MEMORY = {"workPtr": Address, "workSize": Size, "weightPtr": Address, "weightSize": Size}
_SIZES = {"workSize": Out[Size], "weightSize": Out[Size]}
_LOADERS: dict[str, tuple[dict[str, Any], ...]] = {
    "aclmdlLoadFromFile": (_FILE, _ID),
    "aclmdlLoadFromMem": (_BYTES, _ID),
    "aclmdlLoadFromFileWithMem": (_FILE, _ID, _MEMORY),
    "aclmdlLoadFromMemWithMem": (_BYTES, _ID, _MEMORY),
    "aclmdlLoadWithConfig": ({"handle": Annotated[int, PointerType("const aclmdlConfigHandle*")]}, _ID),
    "aclmdlBundleLoadFromFile": (_FILE, _ID),
    "aclmdlBundleLoadFromMem": (_BYTES, _ID),
    "aclmdlQuerySize": (_FILE, _SIZES),
    "aclmdlQuerySizeFromMem": (_BYTES, _SIZES),
}


def _refuse(thread: Thread, *arguments: object) -> NoReturn:
    error = unsupported("offline models (.om files)")
    error.help = "run the network through torch-npu or aclnn operators instead"
    raise error


for _name, _groups in _LOADERS.items():
    _parameters = [(name, replace(ctype_of(hint), nullable=True)) for each in _groups for name, hint in each.items()]
    acl_mdl.add(_name, _parameters, _refuse, comment="Offline models are unsupported.", built=False)
