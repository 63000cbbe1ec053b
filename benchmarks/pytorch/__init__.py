"""Stock torch-npu. Each measurement is a program under `foothill run`, which prints its figures."""

import importlib.util
import sys
import tempfile
from collections.abc import Iterator, Sequence
from pathlib import Path

from benchmarks.commands import FOOTHILL_RUN
from benchmarks.measuring import HOME, Goal, Row, duration, output_of, slower

MODELS = {
    "distilbert/distilgpt2": "82M",
    "openai-community/gpt2": "124M",
    "HuggingFaceTB/SmolLM2-135M-Instruct": "135M",
}
NEW_TOKENS = 32


def operators() -> Iterator[Row]:
    for operator, function in ("Add", "add"), ("Mul", "multiply"), ("Exp", "exp"):
        ours, theirs = _figures("large_operator", function, str(1 << 24))
        yield slower(f"aclnn{operator}, 2^24 floats", ours, f"`numpy.{function}`", theirs, 1.3)
    ours, theirs = _figures("large_operator", "matmul", "2048", "2048")
    yield slower("aclnnMatmul, 2,048^3 in float32", ours, "`numpy.matmul`", theirs, 1.3)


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
        output_of("g++", "-shared", "-fPIC", HOME / "pytorch/counter.cpp", "-ldl", "-o", counter)
        count, seconds = _figures("small_operator", wrapper=("env", f"LD_PRELOAD={counter}"))
    yield Row("A small torch-npu operator, in round trips", duration(seconds), "", count, Goal(2))


def _figures(module: str, *arguments: str, wrapper: Sequence[str] = ()) -> list[float]:
    output = output_of(*FOOTHILL_RUN, *wrapper, sys.executable, "-m", f"{__name__}.{module}", *arguments)
    return [float(each) for each in output.splitlines()[-1].split()]
