"""A quick part of scripts/opinfo: operators of many kinds, on a few of PyTorch's own samples each."""

import runpy
from pathlib import Path

SCRIPT = Path(__file__).parents[2] / "scripts" / "opinfo"
SAMPLES = 6
MATCHING = """
    abs addcmul addmm amax arange argsort atan2 baddbmm bmm cat clamp clone constant_pad_nd cov cross cummax cumprod
    cumsum diag_embed div.floor_rounding einsum erfinv eye fft.fft fft.irfft2 flip fmod index_add index_copy index_fill
    index_put index_select isclose kron kthvalue lerp linalg.cholesky linalg.qr linalg.solve_triangular linalg.svdvals
    linalg.vector_norm linspace log_softmax logsumexp masked.mean masked_fill masked_scatter masked_select median
    nn.functional.adaptive_avg_pool2d nn.functional.avg_pool2d nn.functional.batch_norm nn.functional.conv2d
    nn.functional.conv_transpose1d nn.functional.cross_entropy nn.functional.interpolate.bilinear
    nn.functional.layer_norm nn.functional.linear nn.functional.pad.reflect nn.functional.prelu nn.functional.unfold
    nonzero pow prod put quantile remainder repeat roll scatter scatter_add searchsorted sort std_mean take topk tril
    unique where xlogy __getitem__
""".split()
OTHERS = {
    "double": "DIFFERS",  # torch-npu gives float32
    "half": "PARTLY_REFUSED",  # it has no channels-last format
    "nn.functional.dropout": "SHAPES",
    "view": "NO_LAUNCH",
    "sparse.sampled_addmm": "REFUSED",
}


def test_operators_match_the_cpu():
    compare = runpy.run_path(str(SCRIPT))["compare"]
    for name, verdict in (dict.fromkeys(MATCHING, "MATCHES") | OTHERS).items():
        comparison = compare(name, SAMPLES)
        assert comparison.verdict.name == verdict, (name, comparison)
