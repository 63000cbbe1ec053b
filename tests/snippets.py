"""Pieces of pointer code that tests write as text. All become the cases of two kernels in kernels/pointers.asc."""

import numpy as np
from lanes import REGION_BYTES

CASES = {"vector": [], "cube": []}


class Snippet:
    """It sees `x`, `y` and `z`, which are arrays of bytes in UB, or `l1`, `a`, `b` and `c`; and `gm`."""

    def __init__(self, code, core="vector"):
        self.code, self.core, self.number = code, core, len(CASES[core])
        CASES[core].append(code)

    def __repr__(self):
        return self.code

    def run(self, kernels, memory):
        """`memory` has three regions: on a vector core the three arrays, and on a cube core `gm`. Returns them."""
        data = kernels.upload(np.pad(memory.view("u1").ravel(), (0, 3 * REGION_BYTES - memory.nbytes)))
        kernels.do(f"on_{self.core}", data, self.number)
        kernels.do("aclrtSynchronizeDevice")
        return kernels.download(data, 3 * REGION_BYTES)


def write_cases(folder):
    for core, cases in CASES.items():
        text = "".join(f"case {number}: {{ {code}; break; }}\n" for number, code in enumerate(cases))
        (folder / f"{core}_cases.h").write_text(text)
