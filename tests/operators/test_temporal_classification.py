import numpy as np
import torch
from oracle import Out, covers, refusal, wide

INPUT_LENGTHS, TARGET_LENGTHS = [6, 4, 3, 2], [3, 2, 0, 2]  # two steps cannot spell the last target
PADDED = torch.tensor([[1, 1, 3], [3, 4, -1], [-1, -1, -1], [4, 4, -1]])
BLANK = 2


def cases(x):
    for targets, zero_infinity in (PADDED, False), (PADDED[PADDED >= 0].int(), True):
        scores = wide(x(6, 4, 5, low=-1, high=1)).log_softmax(2).to(x.dtype)
        arguments = targets, INPUT_LENGTHS, TARGET_LENGTHS
        loss, alpha = torch._ctc_loss(wide(scores), targets.clamp(0), *arguments[1:], BLANK, zero_infinity)
        yield scores, arguments, zero_infinity, loss, alpha


@covers("CtcLoss")
def test_ctc_loss(x):
    for scores, arguments, zero_infinity, loss, alpha in cases(x):

        def judge(result, alpha=alpha):
            """PyTorch leaves the rest of it unwritten."""
            for sample, (steps, labels) in enumerate(zip(INPUT_LENGTHS, TARGET_LENGTHS, strict=True)):
                used = sample, slice(steps), slice(2 * labels + 1)
                np.testing.assert_allclose(result[used].astype(float), alpha[used], torch.finfo(x.dtype).eps * 4)

        expected = Out(loss.nan_to_num(posinf=0) if zero_infinity else loss, x.dtype)
        yield scores, *arguments, BLANK, zero_infinity, expected, Out(torch.zeros(4, 6, 8), x.dtype, judge=judge)


@covers("CtcLossBackward", dtypes=[torch.float32, torch.float64])
def test_ctc_loss_backward(x):
    for scores, arguments, zero_infinity, loss, alpha in cases(x):
        rest, g = (loss, alpha, BLANK, zero_infinity), x(4)
        expected = torch.ops.aten._ctc_loss_backward(g, scores, arguments[0].clamp(0), *arguments[1:], *rest)
        yield g, scores, *arguments, *rest, Out(expected)


def test_lengths_are_checked(acl):
    arguments = torch.zeros(6, 4, 5), PADDED, [7, 4, 3, 2], TARGET_LENGTHS, 0, False, torch.zeros(4)
    assert "`inputLengths` is [7, 4, 3, 2]" in refusal(acl, "CtcLoss", *arguments, torch.zeros(4, 6, 8))
