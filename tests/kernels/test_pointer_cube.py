"""The C API on a cube core. Each snippet multiplies two matrices that reach L0 in another way."""

import numpy as np
import pytest
from cube_program import encode, tiles
from lanes import REGION_BYTES
from snippets import Snippet

M, K, N = 32, 64, 16
RANDOM = np.random.default_rng(0)
A, B, BIAS = (RANDOM.integers(-7, 8, shape) for shape in ((M, K), (K, N), N))
ZZ, ZN = tiles(A, 16, 16), tiles(B.T, 16, 16).swapaxes(0, 1)

TO_L1 = "asc_copy_gm2l1_sync(l1, gm, 2 * kRegionBytes);"
FROM_GM = "asc_copy_gm2l0a((half*)a, (half*)gm, 0, 8, 1, 0); asc_copy_gm2l0b_sync((half*)b, (half*)second, 0, 4, 1, 0);"
LOAD_B = "asc_copy_l12l0b_sync((half*)b, (half*)l1, 32, 4, 1, 0);"
MMAD = f"asc_mmad_sync((float*)c, (half*)a, (half*)b, {M}, {K}, {N}, 0, false, false, true);"
STORE = f"""asc_set_l0c_copy_params(1, 0, 0);
    asc_copy_l0c2gm(({{}}*)out, ({{}}*)c, {N}, {M}, {N}, {M}, 0, {{}}, {{}}, false, true)"""
FLOATS = STORE.format("float", "float", 0, 0)
CASES = []


def case(name, code, first, second, expected):
    CASES.append(pytest.param(Snippet(code, "cube"), first, second, expected, id=name))


def halves(*parts):
    return np.concatenate([encode(part, "half") for part in parts])


case("from GM", FROM_GM + MMAD + FLOATS, halves(ZZ), halves(ZN), np.float32(A @ B))
case(
    "from rows",
    f"""asc_copy_gm2l1_nd2nz((half*)l1, (half*)gm, 1, {M}, {K}, 0, {K}, {M}, 1, 0);
    asc_copy_gm2l1((half*)l1 + 4096, (half*)gm, 32, 4, 1, 0); asc_sync();
    for (int row = 0; row < 2; ++row) asc_copy_l12l0a((half*)a + 1024 * row, (half*)l1, row, 4, 2, 0);
    asc_copy_l12l0b_trans_sync((half*)b, (half*)l1 + 4096, 0, 4, 1, 0, false, 0);
    {MMAD} asc_mmad_sync((float*)c, (half*)a, (half*)b, {M}, {K}, {N}, 0, 0, 0, false, false, false, false);"""
    + STORE.format("half", "float", 1, 1),
    halves(A),
    halves(B),
    np.float16(np.maximum(2 * A @ B, 0)),
)
case(
    "with a bias",
    f"""asc_copy_gm2l1((void*)l1, (void*)second, 2, 2, 62, 0); asc_sync();
    asc_copy_l12bt((uint64_t)bias, l1 + 64, 1, 1, 1, 0, 0); {FROM_GM}
    asc_mmad_sync((float*)c, (half*)a, (half*)b, {M}, {K}, {N}, 0, false, true, false); {FLOATS}""",
    halves(ZZ),
    halves(ZN, BIAS, BIAS),
    np.float32(A @ B + BIAS),
)
case(
    "filled",
    f"""asc_fill_value_config config; config.repeat = 1, config.blk_num = 8;
    asc_fill_l0a((half*)a, half(2), config); config.blk_num = 64; asc_fill_l1_sync((half*)l1, 0x42004200u, config);
    asc_copy_l12l0b_sync((half*)b, (half*)l1, 0, 4, 1, 0); {MMAD} {FLOATS}""",
    halves(ZZ),
    halves(ZN),
    np.full((M, N), 2 * 3 * K, "f4"),
)

# A map of 4 x 8 pixels with 16 channels, padded on the right and at the bottom, under a filter of 2 x 2.
MAP = RANDOM.integers(-7, 8, (4, 8, 16))
PADDED = np.pad(MAP, ((0, 1), (0, 1), (0, 0)), constant_values=3)
WINDOWS = np.concatenate([PADDED[down:, across:][:4, :8] for down in (0, 1) for across in (0, 1)], 2).reshape(M, K)
case(
    "windows",
    f"""{TO_L1} asc_l13d_fmatrix_config map; map.l1_height = 4, map.l1_width = 8;
    map.padding_right_size = map.padding_bottom_size = 1; asc_set_l13d_fmatrix_b(map); asc_set_l13d_padding(half(3));
    asc_set_l13d_rpt(asc_load3d_v2_config()), asc_set_l13d_size(0);
    asc_copy_l12l0a((half*)a, (half*)l1, {K}, {M}, 0, 0, 1, 1, 2, 2, 1, 1, false, false, false, true, 16);
    {LOAD_B} {MMAD} {FLOATS}""",
    halves(MAP),
    halves(ZN),
    np.float32(WINDOWS @ B),
)

INTEGERS = f"""{TO_L1} asc_copy_l12l0a((int4b_t*)a, (int4b_t*)l1, 0, 2, 1, 0);
    asc_copy_l12l0b_sync((int4b_t*)b, (int4b_t*)l1, 32, 1, 1, 0);
    asc_mmad_s4_sync((int32_t*)c, (int4b_t*)a, (int4b_t*)b, {M}, {K}, {N}, 0, false, false, true);"""
SCALES = np.float32(2.0 ** (np.arange(N) % 3 - 2))
NIBBLES = encode(A, "int4b_t"), np.r_[encode(B.T, "int4b_t"), SCALES.view("u4").astype("u8").view("u1")]
case(
    "one scale, through L1",
    f"""{INTEGERS} asc_set_l0c_copy_prequant(0x3f000000);
    asc_copy_l0c2l1_sync((half*)l1, (int32_t*)c, {N}, {M}, {M}, {M}, 0, 11, 0, false, false);
    asc_copy_l12gm(out, l1, 1, {M}, 0, 0)""",
    *NIBBLES,
    np.float16(A @ B / 2),
)
case(
    "a scale for each column",
    f"""{INTEGERS} asc_copy_l12fb_sync(scales + 16, l1 + kRegionBytes + 512, {8 * N});
    asc_set_l0c2gm_config(0, (uint64_t)(scales + 16) >> 7, false); assert(asc_get_l0c2gm_prequant() == 1);"""
    + STORE.format("half", "int32_t", 10, 0),
    *NIBBLES,
    np.float16(A @ B * SCALES),
)

# Of each four rows of B, the first and the last count: their indices are 0 and 3 - 1.
KEPT = np.arange(K) % 4 % 3 == 0
case(
    "sparse",
    f"""{TO_L1} asc_copy_l12l0a((int8_t*)a, (int8_t*)l1, 0, 4, 1, 0);
    asc_copy_l12l0b_sparse_sync((int8_t*)b, (int8_t*)l1 + kRegionBytes, (int8_t*)l1 + kRegionBytes + 512, 0, 1);
    asc_mmad_sparse_sync((int32_t*)c, (int8_t*)a, (int8_t*)b, {M}, {K}, {N}, 0, false, true);"""
    + STORE.format("int32_t", "int32_t", 0, 0),
    encode(tiles(A, 16, 32), "int8_t"),
    np.r_[encode(B[KEPT].T, "int8_t"), np.full(128, 0b10001000, "u1")],
    np.int32(A[:, KEPT] @ B[KEPT]),
)
case(
    "HF32",
    f"""asc_copy_gm2l0a((float*)a, (float*)gm, 0, 2, 1, 0); asc_copy_gm2l0b_sync((float*)b, (float*)second, 0, 1, 1, 0);
    asc_enable_hf32(), asc_enable_hf32_trans(1), asc_set_mmad_direction_n();
    asc_mmad_sync((float*)c, (float*)a, (float*)b, {M}, 8, {N}, 0, false, false, true); asc_set_fp32_mode();
    asc_mmad_sync((float*)c, (float*)a, (float*)b, {M}, 8, {N}, 0, false, false, false); {FLOATS}""",
    encode(np.full(M * 8, 1 + 2**-12), "float"),
    encode(np.ones(N * 8), "float"),
    np.full((M, N), 8 * (1 + 2**-11) + 8 * (1 + 2**-12), "f4"),
)


@pytest.mark.parametrize(("snippet", "first", "second", "expected"), CASES)
def test_products(pointers, snippet, first, second, expected):
    memory = np.zeros((3, REGION_BYTES), "u1")
    memory[0, : len(first)], memory[1, : len(second)] = first, second
    actual = snippet.run(pointers, memory)
    memory[2, : expected.nbytes] = expected.view("u1").ravel()
    np.testing.assert_array_equal(actual, memory.ravel())
