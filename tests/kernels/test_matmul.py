"""The Matmul object against NumPy. Inputs are small integers, so that every sum is exact."""

import functools

import numpy as np
import pytest
from cube_program import ceil, encode
from matmul_program import blank, launch, stored, tiles_in_order, tiling_for, to_nz
from numpy.testing import assert_array_equal

pytestmark = pytest.mark.usefixtures("no_findings")
seeds = pytest.mark.parametrize("seed", range(4))
TRANSPOSES = [(False, False), (False, True), (True, False), (True, True)]


@pytest.fixture
def run(acl, compiled):
    return functools.partial(launch, compiled("matmul.asc", "-O0"))


def operands(seed, m, n, k, *batches):
    random = np.random.default_rng(seed)
    shapes = (*batches[:1], m, k), (*batches[1:2], k, n), (*batches[2:], n)
    return (random.integers(-3, 4, shape).astype("f8") for shape in shapes)


def sizes(seed, multiple=1, most=100):
    return [int(size) * multiple for size in np.random.default_rng(seed).integers(1, most // multiple + 1, 3)]


def halves(*matrices):
    return [each.astype("f2") for each in matrices]


def rounded(values, type):
    if type != "bfloat16_t":
        return values.astype({"half": "f2", "float": "f4", "int32_t": "i4"}[type])
    bits = values.astype("f4").view("u4")
    return ((bits + 0x7FFF + (bits >> 16 & 1)) >> 16).astype("u2")


@pytest.mark.parametrize("transposes", TRANSPOSES)
@pytest.mark.parametrize(
    ("name", "type", "nz", "c_type", "c_strip", "bias_type"),
    [
        ("half", "half", False, "float", 0, "float"),
        ("served", "half", False, "float", 0, "float"),
        ("half_nz", "half", True, "half", 16, "half"),
        ("bfloat16_aligned", "bfloat16_t", False, "bfloat16_t", 0, "float"),
        ("float_nz", "float", True, "float", 16, "float"),
        ("int8_nz", "int8_t", True, "int32_t", 0, "int32_t"),
        ("int4", "int4b_t", False, "int32_t", 0, "int32_t"),
        ("split", "half", False, "float", 8, "float"),
        ("relu", "float", False, "float", 0, "half"),
    ],
)
def test_a_part_of_larger_matrices(run, name, type, nz, c_type, c_strip, bias_type, transposes):
    transposes = (transposes[0] and type != "int4b_t", transposes[1])
    seed = [len(name), *transposes]
    m, n, k = sizes(seed, 16 if c_strip else 2 if type == "int4b_t" else 1)
    k += 600 * transposes[1]  # more than the engine takes at once
    a, b, bias = operands(seed, m + 16, n + 32, k + 6)
    product = a[:m, :k] @ b[:k, :n] + bias[:n]
    product = rounded(np.maximum(product, 0) if name == "relu" else product, c_type)
    pitch = ceil(n + 3, 16) * 16 if "aligned" in name or c_strip else n + 3
    c = blank((m + 16) * pitch, product.dtype).reshape(-1, pitch)
    expected = c.copy()
    if "aligned" in name:
        expected[:m, : ceil(n, 16) * 16] = 0
    expected[:m, :n] = product
    inputs = stored(a, type, nz, transposes[0]), stored(b, type, nz, transposes[1]), c, encode(bias, bias_type)
    tiling, way = tiling_for(m + 16, n + 32, k + 6), "tiles" if transposes[0] else "all"
    result = run(name, tiling, *inputs, single=(m, n, k), c_pitch=n + 3, transposes=transposes, way=way)
    assert_array_equal(result.ravel(), (to_nz(expected, c_strip) if c_strip else expected).ravel())


@seeds
@pytest.mark.parametrize(
    ("name", "way"), [("half", "sequence"), ("served", "sequence"), ("into_ub", "tiles"), ("into_ub", "ahead")]
)
def test_tiles_come_in_the_order_of_the_tiling(run, name, way, seed):
    m, n, k = (96, 160, 40) if name == "into_ub" else (90, 150, 40)
    a, b, bias = operands(seed, m, n, k)
    tiling = tiling_for(m, n, k, iterateOrder=seed % 2, stepM=1 + seed // 2, stepN=1 + seed // 2 * 2)
    expected = blank(15 * 1024).reshape(15, -1)
    for room, place in zip(expected, tiles_in_order(tiling, m, n), strict=True):
        tile = (a @ b + bias)[place]
        room[: tile.size] = tile.ravel()
    c = blank(2 * expected.size)
    result = run(name, tiling, *halves(a, b), c, bias.astype("f4"), c, way=way, steps=(0, 0, expected.size))
    assert_array_equal(result[: expected.size], expected.ravel())
    assert_array_equal(result[expected.size :], c[expected.size :] if name == "half" else expected.ravel())


@pytest.mark.parametrize(("atomic", "combine"), [(1, np.add), (2, np.maximum), (3, np.minimum)])
@pytest.mark.parametrize(("name", "blocks"), [("half", 4), ("served", 2)])
def test_cores_combine_their_parts_of_k(run, name, blocks, atomic, combine):
    a, b, _ = operands(atomic, 40, 50, 120)
    c = np.ones((40, 50), "f4")
    options = {"single": (-1, -1, 30), "steps": (30, 30 * 50, 0), "atomic": atomic, "blocks": blocks}
    parts = [a[:, k : k + 30] @ b[k : k + 30] for k in range(0, 120, 30)]
    assert_array_equal(run(name, tiling_for(40, 50, 120), *halves(a, b), c, **options), combine.reduce([c, *parts]))


@pytest.mark.parametrize(
    ("name", "way", "blocks", "rows"),
    [
        *(("served", "wait_later", 3, 20), ("shares_b", "all", 3, 20), ("served_callbacks", "all", 3, 20)),
        *(("callbacks", "all", 2, 60), ("shares_both", "all", 1, 120), ("shares_both", "wait_later", 1, 120)),
        *(("dual", "all", 1, 120), ("dual", "wait_later", 1, 120)),
    ],
)
def test_cores_take_their_own_rows(run, name, way, blocks, rows):
    a, b, bias = operands(0, 120, 70, 70)
    tiling, step = tiling_for(120, 70, 70, (32, 32, 32), singleCoreM=rows), rows * 70 * (blocks > 1)
    result = run(
        name, tiling, *halves(a, b), blank(8400), bias.astype("f4"), way=way, blocks=blocks, steps=(step, 0, step)
    )
    assert_array_equal(result.reshape(120, 70), np.maximum(a @ b + bias, 0 if "callbacks" in name else -np.inf))


@pytest.mark.parametrize(
    ("name", "way", "transposes"),
    [*(("from_ub", 0, each) for each in TRANSPOSES), *(("tscm", way, TRANSPOSES[0]) for way in range(3))],
)
def test_inputs_in_a_vector_cores_memories(run, name, way, transposes):
    a, b, bias = operands(way, 48, 80, 96)
    inputs = stored(a, "half", name == "tscm" and way == 0, transposes[0]), stored(b, "half", False, transposes[1])
    options = {"way": way, "transposes": transposes, "steps": (0, 0, 48 * 80)}
    result = run(name, tiling_for(48, 80, 96), *inputs, blank(2 * 48 * 80), bias.astype("f4"), **options)
    assert_array_equal(result.reshape(2, 48, 80), [a @ b + bias] * 2)


@pytest.mark.parametrize("each_column", [False, True])
@pytest.mark.parametrize(("name", "type"), [("to_half", "int8_t"), ("requantized", "int8_t"), ("quantized", "half")])
def test_quantization(run, name, type, each_column):
    a, b, _ = operands(1, 48, 96, 70)
    random = np.random.default_rng(2)
    factors, offsets = (np.resize(random.choice(each, 96 if each_column else 1), 96) for each in ([0.25, 3], [-9, 20]))
    scales = factors.astype("f4").view("u4").astype("u8") | (offsets % 512).astype("u8") << 37 | 1 << 46
    expected = (a @ b * factors).astype("f2")
    if name != "to_half":
        expected = np.clip(np.clip(np.rint(a @ b * factors), -256, 255) + offsets, -128, 127).astype("i1")
    inputs = encode(a, type), encode(b, type), blank(48 * 96, expected.dtype), None, scales if each_column else None
    result = run(name, tiling_for(48, 96, 70), *inputs, scale=int(scales[0]))
    assert_array_equal(result, (to_nz(expected, 32) if name == "requantized" else expected).ravel())


@pytest.mark.parametrize("name", ["half", "served"])
def test_a_product_adds_to_the_last_sums(run, name):
    a, b, bias = operands(3, 20, 30, 80)
    options = {"single": (20, 30, 40), "way": "two_halves"}
    result = run(name, tiling_for(20, 30, 80), *halves(a, b), blank(600), bias.astype("f4"), **options)
    assert_array_equal(result.reshape(20, 30), a @ b + bias)


def test_partial_output_gives_each_step_of_k(run):
    a, b, _ = operands(4, 64, 32, 150)
    result = run("partial", tiling_for(64, 32, 150), *halves(a, b), blank(6 * 1024), way="sequence")
    expected = [a[m : m + 32, k : k + 64] @ b[k : k + 64] for m in (0, 32) for k in (0, 64, 128)]
    assert_array_equal(result.reshape(6, 32, 32), expected)


def test_constants_replace_the_given_tiling(run):
    a, b, _ = operands(5, 64, 64, 64)
    result = run("constant", tiling_for(64, 64, 64, (16, 32, 0)), *halves(a, b), blank(4096), way="sequence")
    assert_array_equal(result.reshape(4, 64, 16), to_nz(a @ b, 16))


@pytest.mark.parametrize("name", ["vector", "scalar"])
def test_a_single_row(run, name):
    a, b, _ = operands(6, 1, 70, 600)
    result = run(name, tiling_for(1, 70, 600), *halves(a, b), blank(70))
    assert_array_equal(result, 3 * b.sum(0) if name == "scalar" else (a @ b)[0])


@seeds
def test_two_weights_of_four(run, seed):
    m, n, k = sizes(seed, 8)
    k += 512 * (seed % 2)
    a, weights, _ = operands(seed, m, n, k)
    random = np.random.default_rng(seed)
    places = np.sort(random.random((n, k // 4, 4)).argsort()[..., :2])
    b, kept = np.zeros((n, k // 4, 4)), weights.T[:, : k // 2].reshape(places.shape)
    np.put_along_axis(b, places, kept, -1)
    indices = ((places - [0, 1]).reshape(n, -1, 4) << [0, 2, 4, 6]).sum(-1).astype("u1")
    inputs = a.astype("i1"), kept.astype("i1"), blank(m * n, "i4"), None, to_nz(indices, 8)
    assert_array_equal(run("sparse", tiling_for(m, n, k), *inputs, transposes=(0, 1)), (a @ b.reshape(n, k).T).ravel())


def test_sums_stay_in_the_kernels_own_tensor(run):
    a, b, bias = operands(7, 32, 90, 50)
    result = run(
        "own_sums", tiling_for(32, 90, 50), *halves(a, b), blank(32 * 90), bias.astype("f4"), single=(32, 90, 50)
    )
    assert_array_equal(result.reshape(32, 90), a @ b + bias)


@pytest.mark.parametrize("way", ["all", "tiles"])
@pytest.mark.parametrize(("name", "kept"), [("upper", np.less_equal), ("lower", np.greater_equal)])
def test_triangular_policies_skip_whole_tiles(run, name, kept, way):
    a, b, _ = operands(8, 90, 100, 20)
    c, (rows, columns) = blank(9000).reshape(90, 100), np.indices((90, 100))
    result = run(name, tiling_for(90, 100, 20, (32, 16, 32)), *halves(a, b), c, way=way)
    assert_array_equal(result, np.where(kept(rows // 32, columns // 16), a @ b, c))


def test_hf32_rounds_the_inputs(run):
    a, b = np.full((1, 1), 1 + 2.0**-14, "f4"), np.ones((1, 1), "f4")
    assert [run("relu", tiling_for(1, 1, 1), a, b, blank(1), hf32=on)[0] for on in (0, 1)] == [a[0, 0], 1]


@pytest.mark.parametrize("batches", [(4, 4), (2, 6), (3, 1)])
@pytest.mark.parametrize("name", ["NORMAL", "nz_batches"])
def test_batches_broadcast(run, name, batches):
    (m, n, k), most, nz = sizes(batches), max(batches), name == "nz_batches"
    a, b, bias = operands(9, m, n, k, *batches, 1 if nz else most)
    inputs = [np.concatenate([stored(each, "half", nz, side == 1) for each in all]) for side, all in enumerate((a, b))]
    options = {"batches": batches, "transposes": (0, 1)}
    result = run(name, tiling_for(m, n, k), *inputs, blank(most * m * n), bias.astype("f4"), **options)
    expected = a.repeat(most // len(a), 0) @ b.repeat(most // len(b), 0) + bias[:, None]
    assert_array_equal(result, expected.ravel())


@pytest.mark.parametrize(("b_groups", "c_groups"), [(3, 3), (1, 3), (3, 1)])
@pytest.mark.parametrize("name", ["BSNGD", "SBNGD", "BNGS1S2", "rounds"])
def test_heads_and_groups(run, name, b_groups, c_groups):
    """B may lack the axis G, and C may add up along it."""
    (m, n, k), count = sizes(len(name)), 1 if name in ("BSNGD", "BNGS1S2") else 2
    a, b, _ = operands(10, m, n, k, count * 6, count * 2 * b_groups)
    a, b = a.reshape(count, 2, 3, m, k), b.reshape(count, 2, b_groups, k, n).swapaxes(3, 4)
    c = (a @ b.swapaxes(3, 4)).reshape(count, 2, c_groups, -1, m, n).sum(3)
    order = {"SBNGD": (3, 0, 1, 2, 4), "BNGS1S2": range(5)}.get(name, (0, 3, 1, 2, 4))
    fields = {"A": (m, 3, k), "B": (n, b_groups, k), "C": (m, c_groups, n)}
    layouts = {
        f"{side}LayoutInfo{axis}": size
        for side, (rows, groups, columns) in fields.items()
        for axis, size in zip(
            ("B", "S1", "N", "G", "S2") if side == "C" else "BSNGD", (count, rows, 2, groups, columns), strict=True
        )
    }
    # Each vector core takes one index of B, in two rounds of one head each.
    at_once, steps = (1, [each[0].size for each in (a, b, c)]) if name == "rounds" else (2 * count, (0, 0, 0))
    options = {"batches": (3 * at_once, b_groups * at_once), "rounds": 2, "steps": steps, "transposes": (0, 1)}
    inputs = *halves(a.transpose(order), b.transpose(order)), np.zeros(c.size, "f4")
    assert_array_equal(run(name, tiling_for(m, n, k, **layouts), *inputs, **options), c.transpose(order).ravel())
