"""Runs the kernel of scale.asc with no host C++, and then its faulty form: `python examples/scale_from_python.py`."""

from pathlib import Path

import numpy as np

import foothill

SOURCE = Path(__file__).with_name("scale.asc")

with foothill.Card("Ascend910B4") as card:
    scale = card.compile(SOURCE)["Scale"]
    x = card.array(np.arange(8 * 512, dtype="f4"))
    y = card.empty_like(x)
    scale[8](x, y)
    print(scale, "doubles:", (y.numpy() == 2 * x.numpy()).all())

    card.compile(SOURCE, defines={"FORGET_SYNC": 1})["Scale"][8](x, y)
    try:
        card.synchronize()
    except foothill.FindingError as error:
        for finding in error.findings:
            print(f"{finding.rule} at `{finding.place.source}`")
