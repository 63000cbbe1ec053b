"""pyACL on Foothill. It runs in the user's Python, from 3.9 on, and needs only the standard library.

Each module binds the functions that are derived from the C API, then defines those in which pyACL departs from it.
"""

from __future__ import annotations

import ctypes
import sys

from . import _binding, _codecs
from . import mdl as mdl
from . import rt as rt
from . import util as util

_derived = _binding.functions(__name__)
globals().update(_derived)

for _name in """
    get_cann_attribute_list get_tensor_desc_address get_tensor_desc_by_index get_tensor_desc_dim_range set_tensor_const
    set_tensor_dynamic_input set_tensor_origin_format set_tensor_origin_shape set_tensor_shape_range
    set_tensor_storage_format set_tensor_storage_shape set_tensor_value_range trans_tensor_desc_format
""".split():
    globals()[_name] = _binding.refusal(f"acl.{_name}")

for _name in "blas", "fv", "himpi", "media", "op", "prof":
    globals()[_name] = sys.modules[f"acl.{_name}"] = _binding.AbsentModule(f"acl.{_name}")


def init(config_path: str = "", /) -> int:
    return int(_derived["init"](config_path))


def app_log(log_level: int, message: str, /) -> None:
    caller = sys._getframe(1)
    level = ctypes.c_int(_codecs.Number("i").check(log_level, "acl.app_log: log_level"))
    function, file, text = (
        _codecs.encode(each, "acl.app_log: message")
        for each in (caller.f_code.co_name, caller.f_code.co_filename, message)
    )
    _binding.LIBRARY.aclAppLog(level, function, file, caller.f_lineno, b"%s", text)
