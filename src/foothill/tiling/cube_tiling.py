"""TCubeTiling, the plan that a host hands to a kernel's Matmul object."""

from dataclasses import dataclass


@dataclass(frozen=True)
class CubeTiling:
    """Each field is an int32_t. The names and their order are the vendor's."""

    usedCoreNum: int = 0
    M: int = 0
    N: int = 0
    Ka: int = 0
    Kb: int = 0
    singleCoreM: int = 0
    singleCoreN: int = 0
    singleCoreK: int = 0
    baseM: int = 0
    baseN: int = 0
    baseK: int = 0
    depthA1: int = 0
    depthB1: int = 0
    stepM: int = 0
    stepN: int = 0
    isBias: int = 0
    transLength: int = 0
    iterateOrder: int = 0
    shareMode: int = 0
    shareL1Size: int = 0
    shareL0CSize: int = 0
    shareUbSize: int = 0
    batchM: int = 0
    batchN: int = 0
    singleBatchM: int = 0
    singleBatchN: int = 0
    stepKa: int = 0
    stepKb: int = 0
    depthAL1CacheUB: int = 0
    depthBL1CacheUB: int = 0
    dbL0A: int = 0
    dbL0B: int = 0
    dbL0C: int = 0
    ALayoutInfoB: int = 0
    ALayoutInfoS: int = 0
    ALayoutInfoN: int = 0
    ALayoutInfoG: int = 0
    ALayoutInfoD: int = 0
    BLayoutInfoB: int = 0
    BLayoutInfoS: int = 0
    BLayoutInfoN: int = 0
    BLayoutInfoG: int = 0
    BLayoutInfoD: int = 0
    CLayoutInfoB: int = 0
    CLayoutInfoS1: int = 0
    CLayoutInfoN: int = 0
    CLayoutInfoG: int = 0
    CLayoutInfoS2: int = 0
    BatchNum: int = 0
    mxTypePara: int = 0
