"""Foothill: a virtual Huawei Ascend NPU with a sanitizer.

The public interface is the `foothill` command and the SDK that it builds. The submodules are internal.
"""

__all__ = ["__version__"]
__version__ = "0.1.0"
