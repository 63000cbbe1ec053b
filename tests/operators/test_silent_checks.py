import torch
from oracle import Out, Ref, covers

NORMAL, ERROR, WARNING = 0, 1, 2


def counted(step):
    return Ref(torch.tensor([step]), torch.tensor([step + 1]))


def level(code):
    return Out(torch.tensor([code], dtype=torch.int32))


@covers("SilentCheck")
def test_limits_and_jumps(x):
    cases = [(3, 7, NORMAL), (64, 7, WARNING), (64, 6, NORMAL), (512, 7, ERROR), (2048, 6, WARNING), (8192, 6, ERROR)]
    for value, step, code in cases:
        history = Ref(torch.tensor([2.0, 1, 5]), torch.tensor([value, 1.0, max(5, value)]))
        val = torch.tensor(value, dtype=x.dtype)
        yield val, x(2, 3), history, counted(step), 7, 4000, 100, 1000, 10, 1, level(code)


@covers("SilentCheckV2")
def test_moving_average(x):
    for value, step, code in (16, 0, WARNING), (16, 1, NORMAL), (512, 2, ERROR), (float("inf"), 2, ERROR):
        val, average = torch.tensor([value], dtype=x.dtype), Ref(torch.ones(1), torch.tensor([0.5 + value / 2]))
        yield val, val, average, x(2, 3), counted(step), [2, 3], [3, 1], [0], 100, 10, 0.5, 1, level(code)
