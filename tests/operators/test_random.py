"""Random operators, judged by their distributions. Seeds are fixed, so no test passes by luck only sometimes."""

import ctypes

import numpy as np
import pytest
import torch
from oracle import Out, Ref, covers, refusal, to_numpy, wide
from tensors import compute, tensor

COUNT = 2000
SEED = 7, 12
SEED_TENSORS = torch.tensor([7]), torch.tensor([8]), 4


def both(name):
    return {name: SEED, f"{name}Tensor": SEED_TENSORS}


def follows(distribution):
    """Kolmogorov and Smirnov's test at the 0.1% level, with some room for rounding to 8 bits."""

    def judge(result):
        values = torch.from_numpy(np.sort(result.astype("f8").ravel()))
        assert (distribution.cdf(values) - torch.linspace(0, 1, len(values))).abs().max() < 2 / len(values) ** 0.5

    return judge


def frequencies(wanted):
    """Exactly these values appear, about as often as wanted."""

    def judge(result):
        values, counts = np.unique(result.real.astype("f8"), return_counts=True)
        assert values.tolist() == list(wanted)
        np.testing.assert_allclose(counts / result.size, list(wanted.values()), atol=0.04)

    return judge


def filled(x, judge):
    return Ref(x(COUNT), x(COUNT), judge=judge)


@covers(both("InplaceUniform"))
def test_uniform(x, seed):
    def judge(result):
        assert 2 <= result.min() <= result.max() < 6
        follows(torch.distributions.Uniform(2, 6))(result)

    yield filled(x, judge if x.dtype.is_floating_point else frequencies(dict.fromkeys(range(2, 6), 0.25))), 2, 6, *seed
    yield Ref(x(), torch.tensor(3)), 3, 3, *seed


@covers(both("InplaceRandom"))
def test_random(x, seed):
    values = range(2) if x.dtype == torch.bool else range(3, 8)
    yield filled(x, frequencies(dict.fromkeys(values, 1 / len(values)))), values.start, values.stop, *seed


@covers(both("InplaceRandomWithoutFromTo"))
def test_random_without_a_range(x, seed):
    if x.dtype == torch.bool:
        yield filled(x, frequencies({0: 0.5, 1: 0.5})), *seed
    else:
        most = (
            2 / torch.finfo(x.dtype).eps
            if x.dtype.is_floating_point or x.dtype.is_complex
            else torch.iinfo(x.dtype).max
        )
        yield filled(x, lambda result: follows(torch.distributions.Uniform(0, 1.0001 * most))(result.real)), *seed


@covers("Randperm")
def test_randperm(x):
    def judge(result):
        assert sorted(result.tolist()) == list(range(100))
        assert abs(np.corrcoef(result.astype("f8"), range(100))[0, 1]) < 0.3

    yield 100, *SEED, Out(x(100), judge=judge)
    yield 0, *SEED, Out(x(0))


@covers(both("InplaceNormal"), dtypes=[torch.float16, torch.bfloat16, torch.float32, torch.float64])
def test_normal_in_place(x, seed):
    yield filled(x, follows(torch.distributions.Normal(1, 3))), 1, 3, *seed


@covers({f"Normal{mean}{std}": (mean, std) for mean in ("Float", "Tensor") for std in ("Float", "Tensor")})
def test_normal(x, kinds):
    mean, std = (x(COUNT, low=1, high=9) if kind == "Tensor" else 2.0 for kind in kinds)

    def judge(result):
        centre, spread = (to_numpy(each).astype("f8") for each in (mean, std))
        follows(torch.distributions.Normal(0, 1))((result.astype("f8") - centre) / spread)

    yield mean, std, *SEED, Out(x(COUNT), judge=judge)


@covers("SimThreadExponential")
def test_exponential(x):
    yield filled(x, follows(torch.distributions.Exponential(2.0))), COUNT, 2, *SEED


@covers("StatelessExponentialTensor", dtypes=[torch.float32, torch.bfloat16])
def test_exponential_from_tensors(x):
    yield filled(x, follows(torch.distributions.Exponential(2.0))), *SEED_TENSORS, 2


@covers("Bernoulli")
def test_bernoulli(x):
    yield x(COUNT), 0.3, *SEED, Out(x(COUNT), judge=frequencies({0: 0.7, 1: 0.3}))


@covers("BernoulliTensor")
def test_bernoulli_tensor(x):
    def judge(result):
        np.testing.assert_allclose(result.astype("f8").mean(0), [0, 0.25, 1], rtol=0.15)

    yield x(COUNT, 3), torch.tensor([0, 0.25, 1]), *SEED, Out(x(COUNT, 3), judge=judge)


@covers(both("Multinomial"))
def test_multinomial(x, seed):
    weights, judge = torch.tensor([0, 1, 0, 3, 0], dtype=x.dtype), frequencies({1: 0.25, 3: 0.75})

    def judge_pairs(result):
        judge(result[:, 0])
        assert (result.sum(1) == 4).all()

    yield weights, COUNT, True, *seed, Out(x.indices(1, COUNT), judge=judge)
    yield weights.expand(COUNT, 5), 2, False, *seed, Out(x.indices(1, COUNT, 2), judge=judge_pairs)


def bits(mask, count=None):
    return np.unpackbits(mask, count=count, bitorder="little")


@covers({"DropoutGenMask": SEED} | {name: (*seed, torch.float16) for name, seed in both("DropoutGenMaskV2").items()})
def test_dropout_gen_mask(x, rest):
    judge = frequencies({0: 0.2, 1: 0.8})
    yield [4, 500], 0.2, *rest, Out(np.zeros(256, "u1"), judge=lambda result: judge(bits(result)))


@covers({"DropoutDoMask": (0.75, 0, 1), "DropoutBackward": (4, 1, 0), "DropoutV3Grad": (4, 1, 0)})
def test_dropout_by_a_mask(x, settings):
    a, mask = x(3, 5), np.uint8([0b101, 0b10] + [0] * 14)
    kept = torch.isin(torch.arange(15), torch.tensor([0, 2, 9])).view(3, 5)
    for setting, expected in zip(settings, (wide(a) * kept * 4, a, a * 0), strict=True):
        yield a, mask, setting, Out(expected, x.dtype)


@covers(
    {
        "Dropout": lambda p: (p, True, *SEED),
        "DropoutV3": lambda p: (None, p, *SEED),
        "DropoutV3Tensor": lambda p: (None, p, *SEED_TENSORS),
    }
)
def test_dropout(x, settings):
    a, results = x(COUNT, low=1), []

    def judge(mask):
        frequencies({0: 0.75, 1: 0.25})(bits(mask))
        np.testing.assert_array_equal(results.pop().astype("f4"), wide(a).numpy() * bits(mask, COUNT) * 4)

    yield a, *settings(0.75), Out(a, judge=results.append), Out(np.zeros(256, "u1"), judge=judge)
    yield a, *settings(0), Out(a), Out(np.full(256, 3, "u1"))


def test_numbers_follow_from_seed_and_offset_alone(acl, no_findings):
    def draw(name, *seed):
        address = acl.malloc(800)
        compute(acl, name, tensor(acl, np.zeros(100), None, address), ctypes.c_double(0), ctypes.c_double(1), *seed)
        return set(acl.download(address, 100, "f8"))

    first = draw("InplaceUniform", 7, 12)
    assert first == draw("InplaceUniform", 7, 12)
    assert first == draw("InplaceUniformTensor", tensor(acl, np.int64([7])), tensor(acl, np.int64([8])), 4)
    assert not first & (draw("InplaceUniform", 7, 13) | draw("InplaceUniform", 8, 12))


@pytest.mark.parametrize(
    ("name", "arguments", "words"),
    [
        ("InplaceRandom", (np.zeros(3, "i4"), 2, 2, *SEED), "`from` is 2"),
        ("Randperm", (4, *SEED, np.zeros(3, "i4")), "`out` has the shape [3]"),
        ("Multinomial", (np.ones(3, "f4"), 4, 0, *SEED, np.zeros(4, "i8")), "only 3 categories"),
        ("DropoutDoMask", (np.ones(3, "f4"), np.ones(1, "u1"), 0, np.ones(3, "f4")), "must have 16"),
    ],
)
def test_refusals(acl, name, arguments, words):
    assert words in refusal(acl, name, *arguments)
