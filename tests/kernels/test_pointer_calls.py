"""Arrays, and the C API's calls that work across lanes, copy, synchronize or count bits."""

import numpy as np
import pytest
from lanes import REGION_BYTES
from snippets import Snippet

CASES = []


def case(code, dtype="f4"):
    """The function changes `x`, `y` and `z` as the code should. They start as distinct small integers."""

    def enrol(model):
        CASES.append(pytest.param(Snippet(code), dtype, model, id=model.__name__))

    return enrol


@pytest.mark.parametrize(("snippet", "dtype", "model"), CASES)
def test_calls(pointers, snippet, dtype, model):
    count = 3 * REGION_BYTES // np.dtype(dtype).itemsize
    memory = np.random.default_rng(0).permutation(count).astype(dtype).reshape(3, -1)
    actual = snippet.run(pointers, memory)
    model(*memory)
    np.testing.assert_array_equal(actual, memory.view("u1").ravel())


@case("""asc_pair_reduce_sum((float*)x, (float*)y, 128); asc_datablock_reduce_sum((float*)x + 64, (float*)y, 128);
    asc_repeat_reduce_sum((float*)x + 80, (float*)y, 100); asc_set_vector_mask(0, ~0ul);
    asc_datablock_reduce_max((float*)x + 88, (float*)y, 2, 1, 1, 16); vcgmin((float*)x + 104, (float*)y, 1, 1, 2, 8);
    vcadd((float*)x + 112, (float*)y, 2, 3, 1, 8, false)""")
def sums(x, y, z):
    x[:64], x[64:80], x[80:82] = (
        y[:128].reshape(-1, 2).sum(1),
        y[:128].reshape(-1, 8).sum(1),
        [sum(y[:64]), sum(y[64:100])],
    )
    x[88:104] = y[:256].reshape(2, -1, 8)[:, :8].max(2).ravel()
    x[104:112], x[[112, 115]] = y[:128].reshape(-1, 8)[::2].min(1), y[:128].reshape(2, -1).sum(1)


@case("""asc_repeat_reduce_max_index_value((float*)x, (float*)y, 128);
    asc_repeat_reduce_min_only_value((float*)x + 8, (float*)y, 128);
    asc_repeat_reduce_max_only_index((float*)x + 16, (float*)y, 128);
    asc_repeat_reduce_min_value_index_sync((float*)x + 24, (float*)y, 128);
    asc_get_reduce_min_cnt(((float*)z)[0], ((uint32_t*)z)[1]);
    asc_init(); vcmax((float*)x + 32, (float*)y, 2, 1, 1, 8, Order_t::ONLY_VALUE)""")
def extremes(x, y, z):
    rows, indices = y[:128].reshape(2, 64), x.view("u4")
    indices[[0, 2]], x[[1, 3]], x[8:10], indices[16:18] = rows.argmax(1), rows.max(1), rows.min(1), rows.argmax(1)
    x[[24, 26]], indices[[25, 27]], x[32:34] = rows.min(1), rows.argmin(1), rows.max(1)
    z[0], z.view("u4")[1] = rows.min(), rows.argmin()


@case(
    """uint32_t *to = (uint32_t*)x, *from = (uint32_t*)y, *offsets = (uint32_t*)z;
    for (int at = 0; at < 128; ++at) offsets[at] = offsets[at] % 500 * 32;
    asc_sync(); asc_gather(to, from, offsets, 70); asc_set_vector_mask(0, 0xf);
    asc_gather_datablock(to + 128, from, offsets, 16, 2, 1); asc_brcb(to + 256, from, 1, 8, 2);
    asc_gather(to + 384, from, offsets, 1, 2); vgather(to + 400, offsets, (uint32_t)(uint64_t)(from + 9), 8, 1)""",
    "u4",
)
def gathers(x, y, z):
    z[:128] = z[:128] % 500 * 32
    x[:70], x[256:384] = y[z[:70] // 4], y[:16].repeat(8)
    x[128:256].reshape(-1, 8)[::2] = y.reshape(-1, 8)[z[:8] // 32]
    x[384:388], x[392:396], x[400:404] = y[z[:4] // 4], y[z[64:68] // 4], y[9 + z[:4] // 4]


@case(
    """uint32_t *to = (uint32_t*)x, *from = (uint32_t*)y, *bits = (uint32_t*)z;
    asc_reduce(to + 128, from, bits, 2, 1, 4, 8, 0); asc_reduce_sync(to, from, bits, 100);
    to[200] = asc_get_rsvd_count()""",
    "u4",
)
def compression(x, y, z):
    kept = y[:100][np.unpackbits(z.view("u1"), bitorder="little")[:100] == 1]
    x[: len(kept)], x[128:160], x[200] = kept, y[1:128:4], len(kept)


@case(
    """uint16_t *to[16], *from[16];
    for (int at = 0; at < 16; ++at) to[at] = (uint16_t*)x + 16 * at, from[at] = (uint16_t*)y + 32 * at;
    asc_set_va_reg(VA0, to), asc_set_va_reg(VA1, to + 8), asc_set_va_reg(VA2, from), asc_set_va_reg(VA3, from + 8);
    asc_transto5hd_b16(VA0, VA2, 2, 16, 1); asc_transpose((uint16_t*)x + 512, (uint16_t*)z)""",
    "u2",
)
def transposes(x, y, z):
    x[:512], x[512:768] = y[:512].reshape(16, 32).T.ravel(), z[:256].reshape(16, 16).T.ravel()


@case("""float* sorted = (float*)x; asc_bitsort_sync(sorted, (float*)y, (uint32_t*)z, 2);
    float* lists[4] = {sorted, sorted + 64}; asc_mrgsort4_sync(sorted + 128, lists, 1, 32, 32, 0, 0, false, 3)""")
def sorts(x, y, z):
    def records(first, last):
        order = first + np.argsort(-y[first:last])
        return np.stack([y[order], z[order]], 1).ravel()

    x[:256] = np.concatenate([records(0, 32), records(32, 64), records(0, 64)])


@case(
    """__gm__ uint8_t* from = gm + kRegionBytes;
    asc_copy_gm2ub(x, from, 2, 1, 2, 3); asc_copy_ub2ub(x + 256, y, 64); asc_copy_ub2ub(x + 320, y, 2, 1, 1, 0);
    asc_set_copy_pad_val(uint16_t{7}); asc_copy_gm2ub_align((uint16_t*)x + 192, (uint16_t*)from, 2, 6, 1, 2, 4, 1);
    copy_gm_to_ubuf(x + 512, from, 0, 1, 2, 0, 0); asc_sync();
    asc_copy_ub2gm_align((uint16_t*)gm, (uint16_t*)z, 2, 6, 0, 0, 1, 2); asc_copy_ub2gm(gm + 32, z, 2, 1, 1, 0);
    asc_sync_mte3(1); asc_copy_gm2ub_align_sync(x + 1024, gm, 96);
    copy_ubuf_to_gm_align_b8(gm, y, 0, 1, 3, 0, 0, 0, 0); asc_sync(); asc_copy_gm2ub(x + 2048, gm, 32)""",
    "u2",
)
def copies(x, y, z):
    stored = x[:48].copy()
    stored[:3], stored[4:7], stored[16:32], stored[32:] = z[:3], z[32:35], z[:16], z[32:48]
    x[:16], x[64:80], x[128:160], x[160:192] = y[:16], y[48:64], y[:32], np.r_[y[:16], y[32:48]]
    x[192:208], x[224:240], x[256:288], x[512:560] = (
        np.r_[7, y[:3], [7] * 12],
        np.r_[7, y[5:8], [7] * 12],
        y[:32],
        stored,
    )
    stored.view("u1")[:3] = y.view("u1")[:3]
    x[1024:1040] = stored[:16]


@case(
    """int64_t *to = (int64_t*)x, value = ((int64_t*)y)[0] << 20;
    to[0] = asc_clz(value), to[1] = asc_ffs(value), to[2] = asc_ffz(value >> 20), to[3] = asc_popc(value);
    to[4] = asc_zero_bits_cnt(value), to[5] = asc_sflbits(-value - 1), to[6] = asc_ffs(0), to[7] = asc_sflbits(0);
    to[8] = asc_clear_nthbit(asc_set_nthbit(value, 62), asc_ffs(value));
    asc_set_ffts_base_addr(77), to[9] = asc_get_ffts_base_addr(), to[10] = asc_get_core_id()""",
    "i8",
)
def scalars(x, y, z):
    value = int(y[0]) << 20
    bits = f"{value:064b}"[::-1]
    x[:5] = 64 - value.bit_length(), bits.index("1"), bits[20:].index("0"), bits.count("1"), bits.count("0")
    x[5:11] = 63 - value.bit_length(), -1, -1, value & value - 1 | 1 << 62, 77, 0


def test_each_declaration_is_one_array(pointers):
    blocks, count, out = 60, 100, pointers.malloc(60 * 64)
    pointers.do("arrays", out, blocks, count)
    pointers.do("aclrtSynchronizeDevice")
    expected = [[sum(range(block, block + count)), 7 * count, 9, 8] for block in range(blocks)]
    np.testing.assert_array_equal(pointers.download(out, 16 * blocks, "i4").reshape(-1, 16)[:, :4], expected)


def test_numbers_are_offsets(pointers):
    values = np.arange(64, dtype="f4")
    data, expected = pointers.upload(values), 2 * values
    pointers.do("offsets", data)
    pointers.do("aclrtSynchronizeDevice")
    expected[3] = values[5]
    np.testing.assert_array_equal(pointers.download(data, 64, "f4"), expected)


def test_cores_meet(pointers):
    rows = np.random.default_rng(0).integers(0, 999, (2 + 2 * 5, 16), "i4")
    data = pointers.upload(rows)
    pointers.do("meeting", data, 5)
    pointers.do("aclrtSynchronizeDevice")
    rows[:2, :8] = rows[0, :8] + rows[2:, :8].sum(0)
    np.testing.assert_array_equal(pointers.download(data, rows.size, "i4"), rows.ravel())


MISTAKES = Snippet("asc_copy_gm2ub(x, gm, 0, 1, 0, 0); asc_duplicate((float*)z, 0, 8); asc_copy_ub2gm(gm, z, 32)")


def test_findings_use_the_words_of_the_c_api(pointer_library, findings):
    MISTAKES.run(pointer_library, np.zeros(1))
    idle, race = findings()
    assert idle.title == "asc_copy_gm2ub does nothing, since n_burst is 0"
    assert race.title == "MTE3 reads `z` while V may still be writing it"
    assert race.help == "put asc_sync_notify and asc_sync_wait(PIPE_V, PIPE_MTE3, EVENT_ID0) between them"
