"""The Python that runs the user's scripts, which need not be the one that holds Foothill."""

import json
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

from foothill.errors import UsageError

_TOOL_RECEIPTS = ("pipx_metadata.json", "uv-receipt.toml")  # mark an environment that holds just one tool
_TESTED_PYTORCH = "2.13.0"
_CPU_WHEELS = "https://download.pytorch.org/whl/cpu"
# Importing either package would fail in just the cases that matter, so this runs their version files alone.
_READ_VERSIONS = """
import importlib.util, json, runpy
specs = filter(None, map(importlib.util.find_spec, ["torch", "torch_npu"]))
files = {each.name: runpy.run_path(each.origin.replace("__init__.py", "version.py")) for each in specs if each.origin}
keys = "__version__", "cuda", "hip"
print(json.dumps({name: {key: file.get(key) for key in keys} for name, file in files.items()}))
"""


def find() -> str:
    """That of the active environment, or else Foothill's own."""
    active = os.environ.get("VIRTUAL_ENV") or os.environ.get("CONDA_PREFIX")
    isolated = any(Path(sys.prefix, name).exists() for name in _TOOL_RECEIPTS)
    return (shutil.which("python3") if active or isolated else None) or sys.executable


def check_pytorch() -> str:
    """Says what it has of PyTorch, or raises what keeps torch-npu from loading."""
    python = find()
    done = subprocess.run([python, "-c", _READ_VERSIONS], capture_output=True, stdin=subprocess.DEVNULL, cwd="/")
    try:
        packages = json.loads(done.stdout.splitlines()[-1])
    except (IndexError, ValueError):
        raise UsageError(
            f"{python} cannot tell the versions of torch and torch-npu. {_cure(_TESTED_PYTORCH)}"
        ) from None
    if "torch_npu" not in packages:
        return f"{python} has no torch-npu, which matters only to PyTorch programs. {_cure(_TESTED_PYTORCH)}"
    adapter, torch = packages["torch_npu"]["__version__"], packages.get("torch")
    if torch is None:
        problem = "has no torch"
    elif torch["cuda"] or torch["hip"]:
        problem = f"needs a CPU build, but torch {torch['__version__']} is for {'CUDA' if torch['cuda'] else 'ROCm'}"
    elif _release(torch["__version__"]) != _release(adapter):
        problem = f"does not match torch {torch['__version__']}"
    else:
        return f"torch {torch['__version__']} and torch-npu {adapter} in {python}"
    raise UsageError(f"torch-npu {adapter} in {python} {problem}. {_cure(_release(adapter))}")


def _release(version: str) -> str:
    """2.7.1 of 2.7.1.post2, 2.7.1rc1 or 2.7.1+cpu."""
    return re.split(r"\.?[^\d.]", version)[0]


def _cure(release: str) -> str:
    cpu_build = f"pip install --force-reinstall torch=={release} --index-url {_CPU_WHEELS}"
    return f"Run `{cpu_build}`, then `pip install 'torch-npu=={release}.*'`."
