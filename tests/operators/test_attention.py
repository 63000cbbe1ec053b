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
INFERENCE = [f"FusedInferAttentionScore{version}" for version in ("", "V2", "V3", "V4", "V5")]
DEFAULTS = {"scaleValue": 0.25, "keepProb": 1.0, "preTokens": FAR, "nextTokens": FAR, "inputLayout": "BNSD"}
DEFAULTS |= {"numHeads": 4, "headNum": 4, "numKeyValueHeads": 2}


def call(name, **named):
    """The arguments in their C order. Those not named are null or zero."""
    parameters = OPERATORS[name].parameters
    assert set(named) <= {each.name for each in parameters}
    named = DEFAULTS | {"pseType": int(name.startswith("Flash"))} | named
    return [named.get(each.name, None if each.optional else 0) for each in parameters]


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


@covers({"PromptFlashAttentionV3": "PromptFlashAttentionV3"})
def test_prompts(x, name):
    q, k, v = qkv(x)
    for named, hidden in masks(x):
        yield inference(name, x, q, k, v, attend(scores(q, k, hidden), v), key=k, value=v, **named)
    if x.dtype == torch.float16:  # the mode counts for a single token too
        first = v[:, :, :1].repeat_interleave(2, 1)
        yield inference(name, x, q[:, :, :1], k, v, first, key=k, value=v, attenMask=TRIANGLE, sparseMode=2)


@covers({"IncreFlashAttentionV4": "IncreFlashAttentionV4"})
def test_single_tokens(x, name):
    q, k, v = qkv(x, queries=1)
    beyond = torch.arange(5) >= torch.tensor([2, 4]).view(2, 1, 1, 1)
    for named in {"actualSeqLengthsKv": [2, 4]}, {"attenMask": beyond}:
        yield inference(name, x, q, k, v, attend(scores(q, k, beyond), v), "BSH", **named)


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


# Two sequences end to end, of 1 x 3 and 2 x 2 scores. The zeros are padding.
PACKED = {"inputLayout": "TND", "actualSeqQLen": [1, 3, 0], "actualSeqKvLen": [3, 5, 0]}
BLOCKS = (slice(0, 1), slice(0, 3)), (slice(1, 3), slice(3, 5))
SEEN = {
    0: [[1, 1, 1, 0, 0], [0, 0, 0, 1, 1], [0, 0, 0, 1, 1]],
    3: [[1, 1, 1, 0, 0], [0, 0, 0, 1, 0], [0, 0, 0, 1, 1]],
    7: [[1, 1, 1, 0, 0], [0, 0, 0, 1, 0], [0, 0, 0, 0, 1]],
    8: [[0, 0, 1, 0, 0], [0, 0, 0, 1, 0], [0, 0, 0, 1, 1]],
}


def later_training(x, name):
    """With all that the version takes: its arguments, layout, leaves, statistics and result."""
    takes = {each.name for each in OPERATORS[name].parameters}
    packs = "actualSeqQLen" in takes
    layout = "TND" if packs else "BNSD"

    def flat(each):
        return torch.cat([each[0][:, rows, keys].flatten() for rows, keys in BLOCKS])

    for mode in SEEN if packs and x.dtype == torch.float16 else [0]:
        leaves = dict(zip(("query", "key", "value"), qkv(x, batch=1), strict=True))
        if "queryRope" in takes:
            leaves["queryRope"], leaves["keyRope"], _ = qkv(x, batch=1)
        named = {key: laid(each, layout) for key, each in leaves.items()}
        if "sink" in takes:
            named["sink"] = leaves["sink"] = x(4, dtype=torch.float32)
        leaves = {key: wide(each).clone().requires_grad_() for key, each in leaves.items()}
        shift, kept, hidden = torch.zeros(()), torch.tensor(0.5), None
        if packs:
            shift, kept, hidden = x(1, 4, 3, 5), x(1, 4, 3, 5, dtype=torch.bool), torch.tensor(SEEN[mode]) == 0
            named |= PACKED | {"pseShift": flat(shift), "keepProb": 0.5}
            named["dropMask"] = np.packbits(flat(kept).numpy(), bitorder="little")
        if mode:
            named |= {"attenMask": TRIANGLE, "sparseMode": mode, "preTokens": 0, "nextTokens": 0}
        raw = scores(leaves["query"], leaves["key"], hidden, wide(shift) * 0.25)
        if "queryRope" in takes:
            raw = raw + scores(leaves["queryRope"], leaves["keyRope"])
        raw = torch.cat([raw, leaves.get("sink", torch.full([4], -torch.inf)).view(4, 1, 1).expand(1, 4, 3, 1)], -1)
        result = (raw.softmax(-1)[..., :5] * kept * 2) @ leaves["value"].repeat_interleave(2, 1)
        peak = raw.amax(-1, True)
        statistics = [each.expand(1, 4, 3, 8) for each in (peak, (raw - peak).exp().sum(-1, True))]
        if "softmaxLayout" in takes and mode != 3:
            named["softmaxLayout"], statistics = "same_as_input", [laid(each, layout) for each in statistics]
        elif packs:
            statistics = [
                torch.cat([each[0][:, at].flatten() for at, _ in BLOCKS]).view(3, 4, 8) for each in statistics
            ]
        yield named, layout, leaves, statistics, result


LATER = ["ScoreV3", "ScoreV4", *(f"VarLenScore{version}" for version in ("", "V2", "V3", "V4", "V5"))]
LATER_GRADS = [each.replace("VarLen", "Unpadding").replace("Score", "ScoreGrad") for each in LATER]


@covers({f"FlashAttention{name}": f"FlashAttention{name}" for name in LATER}, strided=False)
def test_later_flash_attention(x, name):
    for named, layout, _, (peak, total), result in later_training(x, name):
        out = Out(laid(result, layout), x.dtype)
        yield call(name, **named, softmaxMaxOut=Out(peak), softmaxSumOut=Out(total), attentionOutOut=out)


@covers({f"FlashAttention{name}": f"FlashAttention{name}" for name in LATER_GRADS})
def test_later_flash_attention_grad(x, name):
    outs = {"query": "dq", "key": "dk", "value": "dv", "queryRope": "dqRope", "keyRope": "dkRope", "sink": "dsink"}
    for named, layout, leaves, (peak, total), result in later_training(x, name):
        dy = x(*result.shape, low=-1, high=1)
        for key, each in zip(leaves, torch.autograd.grad(result, list(leaves.values()), wide(dy)), strict=True):
            named[f"{outs[key]}Out"] = Out(each, tolerance=0.02) if key == "sink" else Out(laid(each, layout), x.dtype)
        saved = {"softmaxMax": peak, "softmaxSum": total, "attentionIn": laid(result, layout).to(x.dtype)}
        yield call(name, **named, **saved, dy=laid(dy, layout))


@covers({"ScaledMaskedSoftmax": False, "ScaledMaskedSoftmaxBackward": True})
def test_scaled_masked_softmax(x, backward):
    a, dy, mask = x(2, 3, 4, 5), x(2, 3, 4, 5), x(2, 1, 4, 5, dtype=torch.bool)
    mask[0, 0, 0] = True
    leaf = wide(a).clone().requires_grad_()
    y = (leaf * 0.5).masked_fill(mask, -10000).softmax(-1)
    (dx,) = torch.autograd.grad(y, leaf, wide(dy))
    yield *((dy, y.to(x.dtype)) if backward else (a,)), mask, 0.5, False, Out(dx if backward else y, x.dtype)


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


@covers("TransformBiasRescaleQkv")
def test_splitting_heads(x):
    qkv, bias = x(2, 5, 24), x(24)
    yield qkv, bias, 2, *(Out(each, x.dtype) for each in torch._transform_bias_rescale_qkv(wide(qkv), wide(bias), 2))
