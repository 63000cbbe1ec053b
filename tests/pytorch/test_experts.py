"""Mixtures of experts, put together from torch-npu's operators as inference and training frameworks do."""

import contextlib
from functools import partial

import pytest
import torch
from pytorch.twins import same

npu = torch.ops.npu
TOKENS, EXPERTS, K = 6, 8, 2


def layer(dtype=torch.float16):
    """The tokens, the router's scores, and each expert's weight."""
    scores = torch.stack([torch.randperm(EXPERTS) / 2 for _ in range(TOKENS)])
    return [each.to(dtype) for each in (torch.randn(TOKENS, 32), scores, torch.randn(EXPERTS, 32, 16) / 4)]


def mixed(x, probs, experts, weight):
    return torch.einsum("tk,th,tkhn->tn", probs, x, weight[experts])


def mixture(x, scores, weight, first=0):
    probs, experts = scores.softmax(-1).topk(K)
    return mixed(x, probs * (experts >= first), experts, weight)


def grouped(x, weight, groups, **named):
    return npu.npu_grouped_matmul([x], [weight], group_list=groups, split_item=2, group_type=0, **named)[0]


def test_the_first_routing_operators():
    def fused(x, scores, weight):
        probs, experts, rows = npu.npu_moe_gating_top_k_softmax(x=scores, k=K)
        expanded, places, sorted_experts = npu.npu_moe_init_routing(x, rows, experts, TOKENS)
        results = grouped(expanded, weight, npu.npu_moe_compute_expert_tokens(sorted_experts, EXPERTS).long())
        return npu.npu_moe_finalize_routing(results, None, None, None, probs, places, experts)

    same(fused, mixture, *layer())


def test_a_device_that_holds_some_of_the_experts():
    def fused(x, scores, weight):
        probs, experts, _ = npu.npu_moe_gating_top_k(scores, K)
        named = {"expert_num": EXPERTS, "active_expert_range": [3, EXPERTS], "expert_tokens_num_type": 1}
        expanded, places, counts, _ = npu.npu_moe_init_routing_v2(x, experts, expert_tokens_num_flag=True, **named)
        results = grouped(expanded, weight[3:], counts, group_list_type=1)
        return npu.npu_moe_token_unpermute(results, places.abs(), probs * (experts >= 3))

    same(fused, partial(mixture, first=3), *layer(torch.bfloat16))


def test_quantized_experts():
    def fused(x, scores, weight, scale):
        probs, experts, _ = npu.npu_moe_gating_top_k_softmax_v2(scores, k=K)
        named = {"expert_num": EXPERTS, "active_expert_range": [0, EXPERTS], "expert_tokens_num_flag": True}
        expanded, places, ends, row_scale = npu.npu_moe_init_routing_v2(x, experts, quant_mode=1, **named)
        results = grouped(expanded, weight, ends, scale=[scale], per_token_scale=[row_scale], output_dtype=x.dtype)
        return npu.npu_moe_finalize_routing(results, None, None, None, probs, places, experts, 2)

    x, scores, weight = layer(torch.bfloat16)
    tensors = x, scores, (weight * 64).to(torch.int8), torch.full((EXPERTS, 16), 1 / 64).bfloat16()
    same(fused, lambda x, scores, weight, scale: mixture(x, scores, weight * scale[:, None]), *tensors)


def test_training_with_permuted_tokens():
    x, scores, _ = layer(torch.bfloat16)
    probs, experts = scores.softmax(-1).topk(K)

    def fused(x, probs, experts, gains):
        permuted, places = npu.npu_moe_token_permute(x, experts)
        return npu.npu_moe_token_unpermute(permuted * gains[experts.flatten().sort()[0]], places, probs)

    def twin(x, probs, experts, gains):
        return (x[:, None] * gains[experts] * probs[..., None]).sum(1)

    same(fused, twin, x, probs, experts, torch.randn(EXPERTS, 32).bfloat16(), grad=True)


def test_groups_from_lists():
    x, _, weight = layer()
    tensors = x, list(weight[:2])
    twin = lambda x, weights: [x[:2] @ weights[0], x[2:] @ weights[1]]  # noqa: E731
    same(lambda x, weights: npu.npu_grouped_matmul([x], weights, group_list=[2, 6], split_item=1), twin, *tensors)
    same(lambda x, weights: npu.npu_grouped_matmul([x[:2], x[2:]], weights, group_type=-1), twin, *tensors)


def test_weights_in_tiles():
    torch.npu.config.allow_internal_format = True
    x, weight = (torch.randint(-9, 9, shape, dtype=torch.int8) for shape in ((TOKENS, 32), (2, 32, 64)))
    first, both = (npu.npu_format_cast(each.npu(), 29) for each in (weight[0], weight))
    sums, scale = x.int() @ weight.int(), torch.ones(2, 64).npu()
    assert torch.equal(npu.npu_quant_matmul(x.npu(), first, scale[0], output_dtype=torch.int32).cpu(), sums[0])
    result = grouped(x.npu(), both, torch.tensor([2, TOKENS]).npu(), scale=[scale], output_dtype=torch.float16)
    assert torch.equal(result.cpu(), torch.cat([sums[0, :2], sums[1, 2:]]).half())


def test_rows_past_the_last_group_may_be_unwritten():
    def fused(x, weight):
        padded = torch.empty(2 * TOKENS, 32, dtype=x.dtype, device="npu")
        padded[:TOKENS] = x
        return grouped(padded, weight[:2], torch.tensor([0, TOKENS]).npu())[:TOKENS] * 2

    same(fused, lambda x, weight: x @ weight[1] * 2, *layer()[::2])


@pytest.mark.parametrize("faulty", [True, False])
def test_the_mark_of_an_absent_expert_is_no_index(faulty):
    rows, places, probs = torch.ones(2, 8).half().npu(), torch.tensor([0, -1]).int().npu(), torch.eye(1, 2).half().npu()
    with pytest.raises(RuntimeError) if faulty else contextlib.nullcontext():
        result = npu.npu_moe_token_unpermute(rows, places if faulty else places.abs(), probs)  # error: out-of-bounds
        assert result.cpu().tolist() == [[1] * 8]
