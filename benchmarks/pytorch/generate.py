"""Prints the seconds that a model takes to continue a prompt, on the card and on the CPU."""

import sys

import torch
import transformers

from benchmarks.measuring import Contender, race
from benchmarks.pytorch import NEW_TOKENS

PROMPT = "The three most important things to know about mountains are"


class Writer:
    def __init__(self, name: str, device: str) -> None:
        self.tokens: list[int] = []
        self._model = transformers.AutoModelForCausalLM.from_pretrained(name, dtype=torch.float32).to(device)
        self._prompt = transformers.AutoTokenizer.from_pretrained(name)(PROMPT, return_tensors="pt").to(device)

    def write(self) -> list[int]:
        lengths = {"min_new_tokens": NEW_TOKENS, "max_new_tokens": NEW_TOKENS}
        self.tokens += self._model.generate(**self._prompt, **lengths, do_sample=False)[0].tolist()
        return self.tokens

    def contender(self, expected: list[int]) -> Contender:
        return Contender(self.write, lambda: self.tokens == expected, self.tokens.clear)


if __name__ == "__main__":
    on_card, on_cpu = Writer(sys.argv[1], "npu"), Writer(sys.argv[1], "cpu")
    expected = list(on_cpu.write())
    print(*race(on_card.contender(expected), on_cpu.contender(expected), rounds=3, runs=1))
