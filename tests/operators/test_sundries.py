import numpy as np
import torch
from oracle import Out, covers, refusal, wide
from torch.nn import functional as F


@covers("Bucketize")
def test_bucketize(x):
    a, edges = x(3, 5), torch.tensor([0, 1, 3], dtype=x.dtype)
    for narrow, right in (False, False), (True, True):
        yield a, edges, narrow, right, Out(torch.bucketize(a, edges, out_int32=narrow, right=right))


@covers("LessScalar", dtypes=[torch.float32, torch.int64])
def test_at_most(x):
    a = torch.tensor([0, 1, 2], dtype=x.dtype)
    yield a, 1, Out(torch.ge(torch.tensor(1), a))


@covers("MultilabelMarginLoss")
def test_multilabel_margin_loss(x):
    labels = torch.tensor([[3, 0, -1, 1], [-1, 2, 2, 2], [1, 1, 2, 0]])
    for reduction in range(3):
        for a, target in (x(3, 4), labels), (x(4), labels[0]):
            expected = torch.ops.aten.multilabel_margin_loss_forward(wide(a), target, reduction)
            yield a, target, reduction, *(Out(each, x.dtype) for each in expected)


@covers("RReluWithNoise")
def test_randomized_relu(x):
    a, slopes = x(500), []
    yield a, a, 0.125, 0.5, False, 1, 0, Out(F.rrelu(wide(a), 0.125, 0.5), x.dtype)
    values = wide(a).numpy()

    def judge_noise(noise):
        slopes[:] = noise.astype(float)
        drawn = noise[values < 0].astype(float)
        assert (noise[values > 0] == 1).all()
        np.testing.assert_allclose(np.quantile(drawn, [0, 0.5, 1]), [0.125, 0.3125, 0.5], atol=0.04)

    def judge(result):
        np.testing.assert_allclose(result.astype(float), values * np.array(slopes), 2**-6)

    yield a, Out(a, judge=judge_noise), 0.125, 0.5, True, 1, 0, Out(a, judge=judge)


@covers("TransformBiasRescaleQkv")
def test_splitting_heads(x):
    qkv, bias = x(2, 5, 24), x(24)
    yield qkv, bias, 2, *(Out(each, x.dtype) for each in torch._transform_bias_rescale_qkv(wide(qkv), wide(bias), 2))


@covers("Sleep", dtypes=[None], strided=False)
def test_sleep(x):
    yield ([1000],)


def test_endless_sleep_is_refused(acl):
    assert "longer than a task may run" in refusal(acl, "Sleep", [2**62])
