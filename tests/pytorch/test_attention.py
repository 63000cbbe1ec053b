"""Attention through PyTorch's own functions and through torch-npu's."""

import copy
import os
import sys
from functools import partial

import pytest
import torch
from pytorch.twins import same
from torch import nn
from torch.nn.functional import scaled_dot_product_attention as sdpa
from torch.testing import assert_close

npu = torch.ops.npu
FLOATS = torch.float32, torch.float16, torch.bfloat16


def qkv(dtype=torch.float16, queries=5, keys=7, groups=2):
    return [torch.randn(2, *each, 16).to(dtype) for each in ((4, queries), (groups, keys), (groups, keys))]


def triangle():
    return torch.ones(2048, 2048, dtype=torch.bool).triu(1).npu()


def attend(q, k, v, seen=None):
    return sdpa(q, k, v, seen, scale=0.25, enable_gqa=True)


def causal(q, k, v):
    """The last query lines up with the last key."""
    queries, keys = q.shape[-2], k.shape[-2]
    return attend(q, k, v, torch.ones(queries, keys, dtype=torch.bool).tril(keys - queries))


def packed_causal(q, k, v):
    """Of [tokens, heads, width], with sequences of 2 x 3 and 3 x 4 scores."""
    q, k, v = (each.transpose(0, 1) for each in (q, k, v))
    parts = zip(q.split([2, 3], 1), k.split([3, 4], 1), v.split([3, 4], 1), strict=True)
    return torch.cat([causal(*each) for each in parts], 1).transpose(0, 1)


def test_scaled_dot_product_attention():
    seen = torch.rand(2, 1, 5, 7) < 0.7
    seen[0, 0, 1] = False
    for dtype in FLOATS:
        for function, arguments in [
            (partial(sdpa, is_causal=True, enable_gqa=True), qkv(dtype)),
            (sdpa, [*qkv(dtype, groups=4), seen]),
            (sdpa, [*qkv(dtype, groups=4), torch.randn(5, 7).to(dtype)]),
        ]:
            same(function, function, *arguments, grad=True)
        decode = partial(sdpa, scale=0.5, enable_gqa=True)
        same(decode, decode, *qkv(dtype, queries=1), seen[:, :, :1])


def test_dropout_is_the_same_in_both_directions():
    q, k = (torch.randn(2, 2, 16, 16) for _ in range(2))
    identity = torch.eye(16).expand(2, 2, 16, 16)
    leaves = [each.npu().requires_grad_() for each in (q, k, identity.clone())]
    weights = sdpa(*leaves, dropout_p=0.25)
    kept = weights.detach().cpu() != 0
    assert 0.65 < kept.float().mean() < 0.85
    twins = [each.requires_grad_() for each in (q, k, identity.clone())]
    expected = (sdpa(q, k, identity) * kept / 0.75) @ twins[2]
    assert_close(weights.cpu(), expected)
    dy = torch.randn(expected.shape)
    got, wanted = (
        torch.autograd.grad((weights * dy.npu()).sum(), leaves),
        torch.autograd.grad((expected * dy).sum(), twins),
    )
    assert_close(got, wanted, check_device=False)


@pytest.mark.parametrize("training", [True, False])
def test_modules(training):
    x, padding = torch.randn(2, 5, 32), torch.arange(5) >= torch.tensor([[5], [3]])
    future = nn.Transformer.generate_square_subsequent_mask(5)
    heads = nn.MultiheadAttention(32, 4, batch_first=True)
    layer = nn.TransformerEncoderLayer(32, 4, 48, dropout=0, batch_first=True)
    for module, call, arguments in [
        (heads, lambda m, x: m(x, x, x), []),
        (heads, lambda m, x, mask: m(x, x, x, mask, need_weights=False)[0], [padding]),
        (layer, lambda m, x: m(x), []),
        (layer, lambda m, x: m(x, future.to(x.device), is_causal=True), []),
        (layer, lambda m, x, mask: m(x, src_key_padding_mask=mask), [padding]),
    ]:
        on_device = copy.deepcopy(module.train(training)).npu()
        with torch.set_grad_enabled(training):
            same(partial(call, on_device), partial(call, module), x, *arguments, grad=training)


def test_fusion_attention_in_each_layout():
    def fused(q, k, v, layout):
        axes = layout.replace("H", "ND")
        q, k, v = (torch.einsum(f"BNSD->{axes}", each).flatten(2, 3 if "H" in layout else 2) for each in (q, k, v))
        result = npu.npu_fusion_attention(q, k, v, 4, layout, scale=0.25)[0]
        return torch.einsum(f"{axes}->BNSD", result.unflatten(2, (4, 16)) if "H" in layout else result)

    for layout in "BSH", "SBH", "BSND", "BNSD":
        same(partial(fused, layout=layout), attend, *qkv(), grad=True)


def test_fusion_attention_with_masks_and_shifts():
    def fused(q, k, v, **named):
        return npu.npu_fusion_attention(q, k, v, 4, "BNSD", scale=0.25, **named)[0]

    ones, shift, mask = torch.ones(5, 7, dtype=torch.bool), torch.randn(1, 4, 5, 7).half(), triangle()
    for named, seen in [
        ({"pse": shift.npu()}, shift.float() * 0.25),
        ({"atten_mask": ones.triu(2).npu(), "sparse_mode": 1}, ones.tril(1)),
        ({"atten_mask": mask, "sparse_mode": 2}, ones.tril()),
        ({"atten_mask": mask, "sparse_mode": 3}, ones.tril(2)),
        ({"atten_mask": mask, "sparse_mode": 4, "pre_tockens": 1, "next_tockens": 0}, ones.tril(2).triu(1)),
    ]:
        same(partial(fused, **named), partial(attend, seen=seen), *qkv(), grad=True)


def test_fusion_attention_on_packed_sequences():
    named = {"actual_seq_qlen": [2, 5], "actual_seq_kvlen": [3, 7], "atten_mask": triangle(), "sparse_mode": 3}

    def fused(q, k, v, layout):
        return npu.npu_fusion_attention(q, k, v, 4, "TND", scale=0.25, softmax_layout=layout, **named)[0]

    for layout in "", "TND":
        same(partial(fused, layout=layout), packed_causal, *(each[0].transpose(0, 1) for each in qkv()), grad=True)


def test_prompt_and_incremental_attention():
    named = {"num_heads": 4, "num_key_value_heads": 2, "input_layout": "BNSD", "scale_value": 0.25}
    prompt = partial(npu.npu_prompt_flash_attention, atten_mask=triangle(), sparse_mode=3, **named)
    same(prompt, causal, *qkv())
    step = partial(npu.npu_incre_flash_attention, actual_seq_lengths=[3, 7], **named)
    same(step, partial(attend, seen=torch.arange(7) < torch.tensor([3, 7]).view(2, 1, 1, 1)), *qkv(queries=1))


def test_fused_inference_over_a_paged_cache():
    def paged(q, k, v, function, names):
        caches = [torch.empty(3, 128, 32, dtype=q.dtype, device="npu") for _ in range(2)]
        for cache, tokens in zip(caches, (k, v), strict=True):
            cache[2, :3], cache[0, :4] = tokens.flatten(1).split([3, 4])
        named = dict(zip(names.split(), (4, 0.25, [2, 5], [3, 4]), strict=True))
        named |= {"block_table": torch.tensor([[2], [0]]).int().npu(), "block_size": 128, "num_key_value_heads": 2}
        return function(q, *caches, atten_mask=triangle(), sparse_mode=3, input_layout="TND", **named)[0]

    for function, names in [
        (npu.npu_fused_infer_attention_score, "num_heads scale actual_seq_lengths actual_seq_lengths_kv"),
        (
            npu.npu_fused_infer_attention_score_v2,
            "num_query_heads softmax_scale actual_seq_qlen actual_seq_kvlen",
        ),
    ]:
        tensors = (each[0].transpose(0, 1) for each in qkv(torch.bfloat16))
        same(partial(paged, function=function, names=names), packed_causal, *tensors)


def test_a_graph_decodes_with_growing_lengths():
    q, k, v = qkv(queries=1)
    tensors, named = [each.npu() for each in (q, k, v)], {"num_heads": 4, "num_key_value_heads": 2, "scale": 0.25}
    graph = torch.npu.NPUGraph()
    with torch.npu.graph(graph, auto_dispatch_capture=True):
        result, _ = npu.npu_fused_infer_attention_score(
            *tensors, input_layout="BNSD", actual_seq_lengths_kv=[1], **named
        )
    for length in 3, 6:
        graph.update(cpu_update_input=[{"actual_seq_lengths_kv": [length]}])
        graph.replay()
        expected = attend(q.float(), k[:, :, :length].float(), v[:, :, :length].float())
        assert_close(result.cpu(), expected.half())


def test_attention_sinks():
    def fused(q, k, v, sink):
        return npu.npu_fusion_attention(q, k, v, 4, "BNSD", scale=0.25, sink=sink)[0]

    def twin(q, k, v, sink):
        scores = torch.cat([q @ k.mT * 0.25, sink.view(4, 1, 1).expand(2, 4, 5, 1)], -1)
        return scores.softmax(-1)[..., :-1] @ v

    same(fused, twin, *qkv(groups=4), torch.randn(4), grad=True)


def test_the_later_entry_points_of_the_950(run):
    done = run("--chip", "Ascend950PR_9589", __file__, env={"PYTHONPATH": os.pathsep.join(sys.path)})
    assert done.status == 0, done.stderr


if __name__ == "__main__":
    torch.manual_seed(0)
    test_dropout_is_the_same_in_both_directions()
    test_fusion_attention_on_packed_sequences()
    test_fused_inference_over_a_paged_cache()
    same(  # on earlier chips torch-npu takes the single-operator interface for this one
        partial(npu.npu_scaled_masked_softmax, scale=0.5),
        lambda x, mask: (x * 0.5).masked_fill(mask, -10000).softmax(-1),
        torch.randn(2, 2, 32, 32).half(),
        torch.rand(2, 1, 32, 32) < 0.3,
        grad=True,
    )
