from functools import partial

import numpy as np
import pytest
import torch
from gradients import gradients
from oracle import Out, covers, refusal, wide
from tensors import compute, plan, tensor
from torch.nn import functional as F

REDUCTIONS = list(enumerate(["none", "mean", "sum"]))
# The function, and the attributes behind `reduction`.
PLAIN = {
    "MseLoss": (F.mse_loss,),
    "L1Loss": (F.l1_loss,),
    "SoftMarginLoss": (F.soft_margin_loss,),
    "SmoothL1Loss": (partial(F.smooth_l1_loss, beta=1.5), 1.5),
}


def backward(x, function, a):
    g = x(*function(wide(a)).shape)
    return g, Out(*gradients(function, g, a), x.dtype)


@covers(PLAIN | {"MseLossOut": PLAIN["MseLoss"]})
def test_plain_losses(x, row):
    function, *attributes = row
    for shape in (3, 5), (), (0, 2):
        for number, name in REDUCTIONS:
            if x.dtype.is_floating_point or name != "mean":
                a, target = x(*shape), x(*shape)
                yield (
                    a,
                    target,
                    number,
                    *attributes,
                    Out(function(a.float(), target.float(), reduction=name).to(x.dtype)),
                )


@covers({f"{name}Backward": row for name, row in PLAIN.items()})
def test_plain_losses_backward(x, row):
    function, *attributes = row
    for number, name in REDUCTIONS:
        a, target = x(3, 5), x(3, 5)
        g, expected = backward(x, partial(function, target=wide(target), reduction=name), a)
        yield g, a, target, number, *attributes, expected


def entropies(x, logits):
    """A prediction, a target, the arguments behind them, and the loss as a function of the first two."""
    for number, name in REDUCTIONS:
        for weight in None, x(5, low=0):
            a, target = x(3, 5) if logits else x(3, 5, low=0.1, high=0.9), x(3, 5, low=0, high=1)
            weights = {"weight": weight} | ({"pos_weight": x(5, low=0) if number else None} if logits else {})
            function = F.binary_cross_entropy_with_logits if logits else F.binary_cross_entropy
            options = {key: wide(each) for key, each in weights.items() if each is not None}
            yield a, target, (*weights.values(), number), partial(function, reduction=name, **options)


@covers({"BinaryCrossEntropy": False, "BinaryCrossEntropyWithLogits": True})
def test_binary_cross_entropy(x, logits):
    for a, target, rest, function in entropies(x, logits):
        yield a, target, *rest, Out(function(wide(a), wide(target)), x.dtype)


@covers(
    {
        "BinaryCrossEntropyBackward": (False, 0),
        "BinaryCrossEntropyWithLogitsBackward": (True, 0),
        "BinaryCrossEntropyWithLogitsTargetBackward": (True, 1),
    }
)
def test_binary_cross_entropy_backward(x, row):
    logits, which = row
    for a, target, rest, function in entropies(x, logits):
        g = x(*function(wide(a), wide(target)).shape)
        yield g, a, target, *rest, Out(gradients(function, g, a, target)[which], x.dtype)


def divergences(x):
    for number, name in *REDUCTIONS, (3, "batchmean"):
        for logarithm in False, True:
            target = x(3, 5, low=0.1, high=1)
            function = partial(F.kl_div, target=wide(target), reduction=name, log_target=logarithm)
            yield x(3, 5), (target, number, logarithm), function


@pytest.mark.filterwarnings("ignore:reduction")
@covers("KlDiv")
def test_kl_divergence(x):
    for a, rest, function in divergences(x):
        yield a, *rest, Out(function(wide(a)), x.dtype)


@pytest.mark.filterwarnings("ignore:reduction")
@covers("KlDivBackward")
def test_kl_divergence_backward(x):
    for a, rest, function in divergences(x):
        g, expected = backward(x, function, a)
        yield g, a, *rest, expected


@pytest.mark.filterwarnings("ignore:reduction")
@covers("KlDivTargetBackward")
def test_kl_divergence_target_backward(x):
    for a, rest, function in divergences(x):
        g, expected = backward(x, lambda target, a=a, function=function: function(wide(a), target=target), rest[0])
        yield g, a, *rest, expected


def likelihoods(x, shapes):
    for shape in shapes:
        for (number, name), ignored in zip(REDUCTIONS * 2, [-100] * 3 + [2] * 3, strict=True):
            a, weight = x(*shape), x(4, low=0.5)
            target = x.indices(4, *shape[:1], *shape[2:]) if len(shape) > 1 else torch.tensor(1)
            if target.numel() > 1:
                target.view(-1)[0] = ignored
            function = partial(F.nll_loss, target=target, weight=wide(weight), ignore_index=ignored, reduction=name)
            yield a, (target, weight, number, ignored), function, wide(weight)[target[target != ignored]].sum()


SCORES = {"NLLLoss": [(6, 4), (4,), (0, 4)], "NLLLoss2d": [(2, 4, 3, 2)]}


@covers(SCORES)
def test_likelihood(x, shapes):
    for a, rest, function, total in likelihoods(x, shapes):
        yield a, *rest, Out(function(wide(a)), x.dtype), Out(total, x.dtype)


@covers({f"{name}Backward": shapes for name, shapes in SCORES.items()})
def test_likelihood_backward(x, shapes):
    for a, rest, function, total in likelihoods(x, shapes):
        g, expected = backward(x, function, a)
        yield g, a, *rest, total.to(x.dtype), expected


def cross_entropies(x, smoothings):
    for (_, name), weight, smoothing in zip(REDUCTIONS, [None, wide(x(4, low=0.5)), None], smoothings, strict=True):
        target = torch.tensor([0, 3, -1, 2, 2])
        function = partial(F.cross_entropy, target=target, weight=weight, ignore_index=-1, reduction=name)
        yield x(5, 4), (target, weight), (name, -1, smoothing, 0), partial(function, label_smoothing=smoothing)


@covers("CrossEntropyLoss")
def test_cross_entropy(x):
    for a, labels, attributes, function in cross_entropies(x, [0.5, 0.25, 0]):
        results = Out(function(wide(a)), x.dtype), Out(wide(a).log_softmax(1), x.dtype)
        yield a, *labels, *attributes, False, *results, Out(x(0)), Out(x(0))


@covers("CrossEntropyLossGrad")
def test_cross_entropy_grad(x):
    for a, labels, attributes, function in cross_entropies(x, [0, 0, 0]):
        g, expected = backward(x, function, a)
        expected.tolerance = None if x.dtype == torch.float32 else 0.05  # the logarithms are rounded
        yield g, wide(a).log_softmax(1).to(x.dtype), *labels, None, None, *attributes, expected


@covers("SoftmaxCrossEntropyWithLogits")
def test_softmax_cross_entropy(x):
    a, labels = x(3, 5), x(3, 5, low=0, high=1)
    loss = F.cross_entropy(wide(a), wide(labels), reduction="none")
    yield a, labels, Out(loss, x.dtype), Out(wide(a).softmax(1) - wide(labels), x.dtype)


A = torch.zeros(2, 3)


@pytest.mark.parametrize(
    ("name", "arguments", "message"),
    [
        ("MseLoss", (A, A, 3, torch.zeros(())), "`reduction` is 3"),
        ("MseLoss", (A, A, 1, A), "`out` has the shape [2, 3]"),
        ("BinaryCrossEntropy", (A, A, torch.zeros(2), 0, A), "`weight` has the shape [2]"),
        (
            "NLLLoss",
            (A, torch.zeros(3, dtype=torch.int64), torch.zeros(3), 1, 0, torch.zeros(()), torch.zeros(())),
            "`target` has the shape [3]",
        ),
    ],
)
def test_refusals(acl, name, arguments, message):
    assert message in refusal(acl, name, *arguments)


def test_a_class_out_of_range_is_a_finding(acl, findings):
    operands = [tensor(acl, each) for each in (np.zeros((2, 3), "f4"), np.int64([-100, 3]), np.ones(3, "f4"))]
    results = [tensor(acl, np.zeros((), "f4")) for _ in range(2)]
    _, size, executor = plan(acl, "NLLLoss", *operands, 1, -100 % 2**64, *results)
    acl.do("aclnnNLLLoss", acl.malloc(size), size, executor, None)
    assert acl.aclrtSynchronizeStream(None) != 0
    assert "`target` holds the index 3 at [1]" in acl.message()
    assert [finding.rule.id for finding in findings()] == ["out-of-bounds"]


def test_a_gradient_reads_only_what_it_needs(acl, no_findings):
    scores, total = (tensor(acl, np.zeros(shape, "f4"), None, acl.malloc(32)) for shape in ((1, 2), ()))
    g, target, weight = (tensor(acl, each) for each in (np.float32([2]), np.int64([1]), np.float32([1, 3])))
    address = acl.malloc(8)
    compute(
        acl,
        "NLLLossBackward",
        g,
        scores,
        target,
        weight,
        0,
        9,
        total,
        tensor(acl, np.zeros((1, 2), "f4"), None, address),
    )
    assert acl.download(address, 2, "f4").tolist() == [0, -6]


@covers("MultilabelMarginLoss")
def test_multilabel_margin_loss(x):
    labels = torch.tensor([[3, 0, -1, 1], [-1, 2, 2, 2], [1, 1, 2, 0]])
    for reduction in range(3):
        for a, target in (x(3, 4), labels), (x(4), labels[0]):
            expected = torch.ops.aten.multilabel_margin_loss_forward(wide(a), target, reduction)
            yield a, target, reduction, *(Out(each, x.dtype) for each in expected)
