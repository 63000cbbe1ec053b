"""Attention against its formula in PyTorch, on tensors of [batch, heads, tokens, width]."""

import ctypes

import numpy as np
import pytest
import torch
from oracle import Out, covers, refusal, wide
from tensors import compute, tensor

from foothill.operators.operator import OPERATORS

FAR = 2**31 - 1
TRIANGLE = torch.ones(2048, 2048, dtype=torch.bool).triu(1)
INFERENCE = [f"FusedInferAttentionScore{version}" for version in ("", "V2", "V3", "V4")]
DEFAULTS = {"scaleValue": 0.25, "keepProb": 1.0, "preTokens": FAR, "nextTokens": FAR, "inputLayout": "BNSD"}
DEFAULTS |= {"numHeads": 4, "headNum": 4, "numKeyValueHeads": 2, "pseType": 1}


def call(name, **named):
    """The arguments in their C order. Those not named are null or zero."""
    parameters = OPERATORS[name].parameters
    assert set(named) <= {each.name for each in parameters}
    return [(DEFAULTS | named).get(each.name, None if each.optional else 0) for each in parameters]


def laid(tensor, layout):
    if "T" in layout:
        return tensor[0] if layout == "NTD" else tensor[0].transpose(0, 1)
    permuted = torch.einsum(f"BNSD->{layout.replace('H', 'ND')}", tensor)
    return permuted.flatten(2) if "H" in layout else permuted


def scores(q, k, hidden=None, shift=0):
    raw = wide(q) @ wide(k).repeat_interleave(2, 1).mT * 0.25 + shift
    return raw if hidden is None else raw.masked_fill(hidden, -torch.inf)


def attend(raw, v, dropout=1):
    return (raw.softmax(-1).nan_to_num() * dropout) @ wide(v).repeat_interleave(2, 1)


def qkv(x, queries=3, keys=5, batch=2):
    return (x(batch, heads, tokens, 16, low=-1, high=1) for heads, tokens in ((4, queries), (2, keys), (2, keys)))


def masks(x):
    """Arguments for 3 queries and 5 keys, and what they hide."""
    ones, mask = torch.ones(3, 5, dtype=torch.bool), x(2, 1, 3, 5, dtype=torch.bool)
    mask[..., 2] = False
    yield {"attenMask": mask, "sparseMode": 1, "nextTokens": 0}, mask
    yield {"attenMask": ones.triu(2).byte(), "nextTokens": 1}, ones.triu(2)
    if x.dtype == torch.float16:  # the compressed masks are large
        yield {"attenMask": TRIANGLE, "sparseMode": 2}, ones.triu(1)
        yield {"attenMask": TRIANGLE, "sparseMode": 3}, ones.triu(3)
        yield {"attenMask": TRIANGLE, "sparseMode": 4, "preTokens": 1, "nextTokens": 0}, ones.triu(3) | ones.tril(0)


def inference(name, x, q, k, v, expected, layout="BNSD", **named):
    first, _, second = layout.partition("_")
    out = Out(laid(expected, second or first), x.dtype)
    tensors = {"query": laid(q, first), "key": [laid(k, first)], "value": [laid(v, first)], "attentionOut": out}
    return call(name, inputLayout=layout, **tensors | named)


@covers({name: name for name in INFERENCE})
def test_inference_in_each_layout(x, name):
    q, k, v = qkv(x)
    shift = x(1, 4, 4, 8)
    raw = scores(q, k, shift=wide(shift)[..., :3, :5])
    logs = {"softmaxLseFlag": True, "softmaxLse": Out(raw.logsumexp(-1, True))}
    for layout in "BSH", "BSND", "BNSD", "BNSD_BSND", "BSH_NBSD":
        yield inference(name, x, q, k, v, attend(raw, v), layout, pseShift=shift, **logs)


@covers({INFERENCE[1]: INFERENCE[1]})
def test_inference_with_masks_and_lengths(x, name):
    q, k, v = qkv(x)
    for named, hidden in masks(x):
        yield inference(name, x, q, k, v, attend(scores(q, k, hidden), v), **named)
    yield inference(name, x, q, k[:, :, :0], v[:, :, :0], torch.zeros(q.shape))
    beyond = torch.arange(5) >= torch.tensor([2, 4]).view(2, 1, 1, 1)
    expected = attend(scores(q, k, beyond | (torch.arange(3) >= 2)[:, None]), v)
    yield inference(name, x, q, k, v, expected, actualSeqLengths=[2], actualSeqLengthsKv=[2, 4])
    expected = attend(scores(q, k, beyond), v)
    key, value = ([each[:1, :, :2], each[1:, :, :4]] for each in (k, v))
    yield inference(name, x, q, k, v, expected, key=key, value=value)
    yield inference(name, x, q[:, :, :1], k, v, expected[:, :, :1], attenMask=beyond.view(2, 5), sparseMode=3)


@covers({INFERENCE[3]: INFERENCE[3]})
def test_inference_on_paged_and_packed_tokens(x, name):
    q, k, v = qkv(x, keys=256)
    table, lengths = torch.tensor([[2, 0, -1], [3, 1, -1]], dtype=torch.int32), [130, 256]
    expected = attend(scores(q, k, torch.arange(256) >= torch.tensor(lengths).view(2, 1, 1, 1)), v)
    blocks = [torch.stack([each[0, :, 128:], each[1, :, 128:], each[0, :, :128], each[1, :, :128]]) for each in (k, v)]
    for layout in "BNSD", "BSH":
        key, value = ([laid(each, layout)] for each in blocks)
        paging = {"blockTable": table, "blockSize": 128, "actualSeqLengthsKv": lengths}
        yield inference(name, x, q, k, v, expected, key=key, value=value, **paging)
    q, k, v = qkv(x, batch=1)
    apart = (torch.arange(3) < 1)[:, None] != (torch.arange(5) < 3)
    for layout in "TND", "NTD_TND":
        ends = {"actualSeqLengths": [1, 3], "actualSeqLengthsKv": [3, 5]}
        yield inference(name, x, q, k, v, attend(scores(q, k, apart), v), layout, **ends)


@covers({INFERENCE[3]: INFERENCE[3]})
def test_inference_with_rope_and_sinks(x, name):
    (q, k, v), (q_rope, k_rope, _), sink = qkv(x), qkv(x), x(4)
    raw = scores(q, k) + scores(q_rope, k_rope)
    raw = torch.cat([raw, wide(sink).view(4, 1, 1).expand(2, 4, 3, 1)], -1)
    expected = attend(raw, torch.nn.functional.pad(v, (0, 0, 0, 1)))
    yield inference(name, x, q, k, v, expected, queryRope=q_rope, keyRope=k_rope, learnableSink=sink)


def training(x, name):
    """The shared arguments, the inputs, their scores and the result."""
    shift, kept = x(2, 4, 1, 5), x(2, 4, 3, 5, dtype=torch.bool)
    bits = np.packbits(kept.numpy(), bitorder="little")
    cases = [({"inputLayout": layout}, {}, 1) for layout in ("BSH", "SBH", "BSND")]
    cases += [({"pseShift": shift, "dropMask": bits, "keepProb": 0.5}, {"shift": wide(shift) * 0.25}, kept * 2)]
    if name.endswith("V2"):
        cases += [({"pseShift": shift, "pseType": 0}, {"shift": wide(shift)}, 1)]
    else:
        cases += [(named, {"hidden": hidden}, 1) for named, hidden in masks(x)]
    if name == "FlashAttentionScore" and x.dtype == torch.float16:
        hidden = torch.ones(3, 5, dtype=torch.bool).triu(3) & (torch.arange(5) >= torch.tensor([4, 2]).view(2, 1, 1, 1))
        for mode, mask in (5, hidden), (6, torch.cat([TRIANGLE, (torch.arange(2048) >= 1024).expand(1024, -1)])):
            cases += [({"attenMask": mask, "sparseMode": mode, "prefix": [4, 2]}, {"hidden": hidden}, 1)]
    for named, options, dropout in cases:
        layout = named.get("inputLayout", "BNSD")
        q, k, v = leaves = [wide(each).requires_grad_() for each in qkv(x)]
        inputs = {
            key: laid(each, layout).to(x.dtype) for key, each in zip(("query", "key", "value"), leaves, strict=True)
        }
        raw = scores(q, k, **options)
        peak = raw.amax(-1, True)
        statistics = [each.expand(2, 4, 3, 8) for each in (peak, (raw - peak).exp().sum(-1, True))]
        yield named | inputs, layout, leaves, statistics, attend(raw, v, dropout)


@covers({name: name for name in ("FlashAttentionScore", "FlashAttentionScoreV2")})
def test_flash_attention(x, name):
    for named, layout, _, (peak, total), result in training(x, name):
        out = Out(laid(result, layout), x.dtype)
        yield call(name, **named, softmaxMaxOut=Out(peak), softmaxSumOut=Out(total), attentionOutOut=out)


@covers({name: name for name in ("FlashAttentionScoreGrad", "FlashAttentionScoreGradV2")})
def test_flash_attention_grad(x, name):
    for named, layout, leaves, (peak, total), result in training(x, name):
        dy = x(*result.shape, low=-1, high=1)
        dq, dk, dv = (Out(laid(each, layout), x.dtype) for each in torch.autograd.grad(result, leaves, wide(dy)))
        saved = {"softmaxMax": peak, "softmaxSum": total, "attentionIn": laid(result, layout).to(x.dtype)}
        yield call(name, **named, **saved, dy=laid(dy, layout), dqOut=dq, dkOut=dk, dvOut=dv)


@pytest.mark.parametrize(
    ("changes", "words"),
    [
        ({"inputLayout": "SBND"}, "`inputLayout` is 'SBND'"),
        ({"numHeads": 3}, "`numHeads` is 3"),
        ({"numKeyValueHeads": 1}, "`key[0]` has 2 heads"),
        ({"sparseMode": 3}, "`attenMask` is needed"),
        ({"sparseMode": 3, "attenMask": np.zeros((3, 5), bool)}, "must have [2048, 2048]"),
        ({"attenMask": np.zeros((3, 4), bool)}, "`attenMask` has the shape [3, 4]"),
        ({"actualSeqLengthsKv": [6]}, "`actualSeqLengthsKv` holds 6"),
        ({"quantScale2": np.ones(1, "f4")}, "does not support attention with `quantScale2`"),
    ],
)
def test_inference_refusals(acl, changes, words):
    name, q, k = INFERENCE[1], np.zeros((1, 4, 3, 16), "f2"), np.zeros((1, 2, 5, 16), "f2")
    arguments = call(name, query=q, key=[k], value=[k], attentionOut=q, **changes)
    assert words in refusal(acl, name, *arguments, status=207000 if "does not support" in words else 161002)


def test_a_cache_may_be_unwritten_past_its_length(acl, no_findings):
    name, query, tokens = INFERENCE[0], np.ones((1, 1, 64), "f2"), np.ones((1, 5, 32), "f2")
    cache, result = acl.malloc(tokens.nbytes), acl.malloc(query.nbytes)
    acl.do("aclrtMemcpy", cache, 128, tokens, 128, 1)
    handles = [np.uint64([tensor(acl, tokens, None, cache)]) for _ in range(2)]
    key, value = (acl.function("aclCreateTensorList", ctypes.c_void_p)(each, 1) for each in handles)
    lengths = acl.function("aclCreateIntArray", ctypes.c_void_p)(np.int64([2]), 1)
    named = {"query": tensor(acl, query), "key": key, "value": value, "attentionOut": tensor(acl, query, None, result)}
    named |= {"actualSeqLengthsKv": lengths, "scaleValue": ctypes.c_double(1), "inputLayout": ctypes.c_char_p(b"BSH")}
    compute(acl, name, *call(name, **named))
    assert (acl.download(result, 64, "f2") == 1).all()
