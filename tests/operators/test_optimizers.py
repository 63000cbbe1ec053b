"""Against one step of torch.optim, from a state in the middle of training."""

import itertools

import torch
from oracle import Ref, covers, refusal

LR, BETA1, BETA2, DECAY, EPS, STEPS = 0.125, 0.75, 0.875, 0.25, 2**-10, 2  # exact in every type
SWITCHES = list(itertools.product((False, True), repeat=2))


def stepped(kind, var, grad, state, **options):
    """The parameter and its state afterwards."""
    parameter = var.float().clone().requires_grad_()
    parameter.grad = grad.float().clone()
    optimizer = kind([parameter], lr=LR, weight_decay=DECAY, **options)
    optimizer.state[parameter] = {key: value.float().clone() for key, value in state.items()}
    optimizer.step()
    return parameter.detach(), optimizer.state[parameter]


def adam(x, kind=torch.optim.AdamW, scale=1, shape=(2, 3), **options):
    """The gradient, and the four tensors that the step updates."""
    var, grad = x(*shape), x(*shape)
    before = {"exp_avg": x(*shape), "exp_avg_sq": x(*shape, low=1), "max_exp_avg_sq": x(*shape, low=1)}
    state = before | {"step": torch.tensor(STEPS)}
    result, after = stepped(kind, var, grad.float() / scale, state, betas=(BETA1, BETA2), eps=EPS, **options)
    return grad, Ref(var, result), *(Ref(before[key], after[key]) for key in before)


@covers("ApplyAdam")
def test_adam_by_its_documented_formula(x):
    numbers = [torch.tensor([each], dtype=x.dtype) for each in (BETA1**2, BETA2**2, LR, BETA1, BETA2, EPS)]
    for nesterov in False, True:
        var, m, v, grad = x(2, 3), x(2, 3), x(2, 3, low=1), x(2, 3)
        m_t, v_t = torch.lerp(grad.double(), m.double(), BETA1), torch.lerp(grad.double() ** 2, v.double(), BETA2)
        top = torch.lerp(grad.double(), m_t, BETA1) if nesterov else m_t
        var_t = var - LR * (1 - BETA2**2) ** 0.5 / (1 - BETA1**2) * top / (v_t.sqrt() + EPS)
        yield Ref(var, var_t), Ref(m, m_t), Ref(v, v_t), *numbers, grad, False, nesterov


@covers("ApplyAdamW")
def test_adam_w(x):
    numbers = [
        torch.tensor([each], dtype=x.dtype) for each in (BETA1**STEPS, BETA2**STEPS, LR, DECAY, BETA1, BETA2, EPS)
    ]
    for amsgrad, maximize in SWITCHES:
        grad, var, m, v, peak = adam(x, amsgrad=amsgrad, maximize=maximize)
        yield var, m, v, *numbers, grad, Ref(peak.before, peak.before) if amsgrad else None, amsgrad, maximize


@covers("ApplyAdamWV2")
def test_adam_w_v2(x):
    for amsgrad, maximize in SWITCHES:
        grad, *updated = adam(x, amsgrad=amsgrad, maximize=maximize)
        yield *updated, grad, torch.tensor([STEPS]), LR, BETA1, BETA2, DECAY, EPS, amsgrad, maximize


@covers({"FusedAdam": torch.optim.Adam, "FusedAdamw": torch.optim.AdamW})
def test_fused_adam(x, kind):
    for amsgrad, overflowed in SWITCHES:
        each = [adam(x, kind, scale=4, shape=shape, amsgrad=amsgrad, maximize=True) for shape in ((2, 3), (2,))]
        grads, *updated = map(list, zip(*each, strict=True))
        if overflowed:
            updated = [[Ref(ref.before, ref.before) for ref in refs] for refs in updated]
        params, m, v, peaks = updated
        scaling = [torch.tensor([STEPS]).float()] * 2, torch.tensor([4.0]), torch.tensor([float(overflowed)])
        yield params, grads, m, v, peaks if amsgrad else None, *scaling, LR, BETA1, BETA2, DECAY, EPS, amsgrad, True


@covers("ApplyFusedEmaAdam")
def test_ema_adam(x):
    for mode, kind in enumerate((torch.optim.Adam, torch.optim.AdamW)):
        (grad, var, m, v, _), s = adam(x, kind), x(2, 3)
        average = Ref(s, 0.75 * s.float() + 0.25 * var.expected)
        yield grad, var, m, v, average, torch.tensor([STEPS + 1, 0]), LR, 0.75, BETA1, BETA2, EPS, mode, True, DECAY


@covers("FusedSgd")
def test_sgd(x):
    for nesterov, is_first in SWITCHES:
        var, grad, buffer, dampening = x(2, 3), x(2, 3), x(2, 3), 0 if nesterov else 0.25
        options = {"momentum": 0.5, "dampening": dampening, "nesterov": nesterov, "maximize": is_first}
        result, after = stepped(
            torch.optim.SGD, var, grad / 2, {} if is_first else {"momentum_buffer": buffer}, **options
        )
        tensors = [Ref(var, result)], [Ref(grad, grad / 2)], [Ref(buffer, after["momentum_buffer"])]
        yield *tensors, torch.tensor([2.0]), DECAY, 0.5, LR, dampening, nesterov, is_first, is_first
    yield (
        [Ref(var, stepped(torch.optim.SGD, var, grad, {})[0])],
        [grad],
        None,
        None,
        DECAY,
        0,
        LR,
        0,
        False,
        False,
        False,
    )


def test_refusals(acl):
    one, two, settings = torch.ones(1), torch.ones(2), (LR, BETA1, BETA2, DECAY, EPS)
    assert "`step` has 2" in refusal(acl, "ApplyAdamWV2", one, one, one, None, one, two, *settings, False, False)
    assert "`vRef` has" in refusal(acl, "ApplyAdamWV2", one, one, two, None, one, one, *settings, False, False)
    lacking = refusal(acl, "ApplyAdamWV2", one, one, one, None, one, one, *settings, True, False, status=161001)
    assert "`maxGradNormOptionalRef` is NULL" in lacking
