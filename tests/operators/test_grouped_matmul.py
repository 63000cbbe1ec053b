import torch
from oracle import Out, covers, wide

NO_QUANTIZATION = [None] * 4


@covers("GroupedMatmulV3")
def test_grouped_matmul(x):
    a, weight, bias, ends = x(6, 4), x(3, 4, 5), x(3, 5), torch.tensor([2, 2, 6])
    parts = a.split([2, 0, 4])
    results = [wide(part) @ wide(w) + wide(b) for part, w, b in zip(parts, weight, bias, strict=True)]
    whole, separate = [Out(torch.cat(results), x.dtype)], [Out(each, x.dtype) for each in results]
    yield [a], [weight], [bias], *NO_QUANTIZATION, ends, 3, 0, whole
    yield [a], list(weight), list(bias), *NO_QUANTIZATION, ends, 2, 0, whole
    yield parts, list(weight), list(bias), *NO_QUANTIZATION, None, 2, 0, whole
    yield parts, list(weight), list(bias), *NO_QUANTIZATION, None, 0, -1, separate
    b = x(6, 5)
    by_depth = torch.stack(
        [wide(first).T @ wide(second) for first, second in zip(parts, b.split([2, 0, 4]), strict=True)]
    )
    yield [a.T], [b], None, *NO_QUANTIZATION, ends, 3, 2, [Out(by_depth, x.dtype)]
