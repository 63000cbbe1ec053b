"""Stock torch-npu. Each measurement is a program under `foothill run`, which prints its figures."""

import importlib.util
import os
import subprocess
import tempfile
from collections.abc import Iterator
from pathlib import Path

from benchmarks.commands import FOOTHILL_RUN
from benchmarks.measuring import HOME, Goal, Row, duration, slower

MODELS = {
    "distilbert/distilgpt2": "82M",
    "openai-community/gpt2": "124M",
    "HuggingFaceTB/SmolLM2-135M-Instruct": "135M",
}
NEW_TOKENS = 32


def generation() -> Iterator[Row]:
    for model, size in MODELS.items():
        work = f"{NEW_TOKENS} greedy tokens of {model.partition('/')[2]} ({size})"
        if importlib.util.find_spec("transformers"):
            ours, theirs = _figures("generate", model)
            yield slower(work, ours, "CPU PyTorch", theirs, 4)
        else:
            yield Row(work, "", "transformers: not installed", None, Goal(4))


def trips() -> Iterator[Row]:
    with tempfile.TemporaryDirectory() as folder:
        counter = Path(folder, "counter.so")
        subprocess.run(["g++", "-shared", "-fPIC", HOME / "pytorch/counter.cpp", "-ldl", "-o", counter], check=True)
        count, seconds = _figures("small_operator", LD_PRELOAD=str(counter))
    yield Row("A small torch-npu operator, in round trips", duration(seconds), "", count, Goal(2))


def _figures(module: str, *arguments: str, **variables: str) -> list[float]:
    settings = [f"{name}={value}" for name, value in variables.items()]
    command = [*FOOTHILL_RUN, "env", *settings, FOOTHILL_RUN[0], "-m", f"{__name__}.{module}", *arguments]
    quiet = {"TRANSFORMERS_VERBOSITY": "error", "HF_HUB_DISABLE_PROGRESS_BARS": "1"}
    done = subprocess.run(command, cwd=HOME.parent, env=os.environ | quiet, stdout=subprocess.PIPE, check=True)
    return [float(each) for each in done.stdout.splitlines()[-1].split()]
