"""Masks, operands and modes of the vector instructions."""

from foothill.engine.diagnoses.scene import Scene, diagnosis
from foothill.findings import rules
from foothill.findings.finding import Finding


@diagnosis
def bits_as_count(scene: Scene, word: int) -> Finding:
    title = f"{scene.call} runs in counter mode, and takes the mask {word % 2**64:#x} as its number of elements"
    help = "call SetMaskNorm() first, or give the count to SetVectorMask<T, MaskMode::COUNTER> with isSetMask = false"
    return scene.finding(rules.PARAM_RANGE, title, "far more than UB holds", help=help)
