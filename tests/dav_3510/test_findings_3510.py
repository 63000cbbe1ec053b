"""Faulty programs for dav-3510 and their fixed twins, and what does not compile."""

import warnings

import pytest

import foothill
from foothill.toolchain import gaps

FAULTS = {
    0: ("VectorFault", "pipe-race", "MTE2"),
    1: ("VectorFault", "unpaired-flag", "mutex 0 is locked again"),
    2: ("VectorFault", "unpaired-flag", "MTE2 unlocks mutex 0"),
    3: ("VectorFault", "unpaired-flag", "mutex 31 is still locked"),
    4: ("VectorFault", "param-range", "all 28 ids"),
    5: ("VectorFault", "unsupported-dtype", "int8_t only with a count"),
    6: ("VectorFault", "unsupported", "Max with uint64_t"),
    7: ("VectorFault", "param-range", "offset 1 of"),
    8: ("VectorFault", "param-range", "srcCount is 15"),
    9: ("VectorFault", "param-range", "mode 4"),
    10: ("VectorFault", "uninitialized", "Adds"),
    11: ("VectorFault", "param-range", "loop1DstStride is 16"),
    12: ("VectorFault", "out-of-bounds", "that the compiler keeps"),
    13: ("VectorFault", "out-of-bounds", "past the end of UB"),
    20: ("CubeFault", "bad-route", "needs it in L1"),
    21: ("CubeFault", "bad-route", "fill L0A"),
    22: ("CubeFault", "bad-route", "into L0A"),
    23: ("CubeFault", "bad-route", "boundary"),
    24: ("CubeFault", "param-range", "overlap"),
    25: ("CubeFault", "param-range", "kStep is 1"),
    26: ("CubeFault", "param-range", "strips"),
    27: ("CubeFault", "bad-route", "vector core 0"),
    28: ("MixedFault", "bad-route", "writes to L1"),
    29: ("MixedFault", "param-range", "two vector cores"),
}


def found(card, kernel, *arguments):
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", foothill.FindingWarning)
        known = len(card.findings)
        try:
            kernel[1](*arguments, card.zeros(4096))
            card.synchronize()
        except foothill.FindingError as error:
            return error.findings
        return card.findings[known:]


@pytest.mark.parametrize("number", FAULTS)
def test_twins(card_950, kernels_950, number):
    kernel, rule, words = FAULTS[number]
    assert not found(card_950, kernels_950[kernel], number, True)
    (finding,) = found(card_950, kernels_950[kernel], number, False)
    assert (finding.rule, words in finding.title) == (rule, True), finding


def test_a_read_of_ub_races_with_a_neighbours_copy(card_950, kernels_950):
    with pytest.raises(foothill.FindingError) as caught:
        kernels_950["Swap"][1](card_950.zeros(512), False)
        card_950.synchronize()
    assert {(each.rule, "of UB" in str(each)) for each in caught.value.findings} == {("core-race", True)}


def test_what_an_unsupported_kernel_left_unwritten_is_no_fault(run, tmp_path):
    (tmp_path / "gap.asc").write_text("""#include "acl/acl.h"
#include "kernel_operator.h"
__global__ __vector__ void Gap(__gm__ uint64_t* out) {
  AscendC::LocalTensor<uint64_t> x(AscendC::TPosition::VECCALC, 0, 8);
  AscendC::Max(x, x, x, 8);
  *out = 1;
}
int main() {
  uint64_t *out, result;
  aclrtSetDevice(0), aclrtMalloc((void**)&out, 8, ACL_MEM_MALLOC_HUGE_FIRST);
  Gap<<<1>>>(out);
  aclrtSynchronizeDevice(), aclrtMemcpy(&result, 8, out, 8, ACL_MEMCPY_DEVICE_TO_HOST);
}
""")
    assert run("--chip", "Ascend950PR_9599", "gap.asc").rules == ["unsupported"]


def test_a_simd_function_is_unsupported_by_name(card_950):
    source = "__simd_vf__ void f(__ubuf__ float*) {}\n__global__ __vector__ void k() { asc_vf_call<f>(nullptr); }"
    with pytest.raises(foothill.CompileError, match="unsupported: Foothill lacks the register API"):
        card_950.compile_source('#include "kernel_operator.h"\n' + source)


def test_dav_2201_lacks_these(sdk):
    source = '#include "kernel_operator.h"\n__global__ __vector__ void k() { AscendC::Neg(); AscendC::Mutex m; }'
    with foothill.Card("Ascend910B1") as card, pytest.raises(foothill.CompileError, match="Neg, Mutex: only for"):
        card.compile_source(source)


@pytest.mark.parametrize(
    ("diagnostic", "words"),
    [
        ("'AscendC::Reg' has not been declared", "the register API (Reg)"),
        ("'fp8_e4m3fn_t' was not declared in this scope", "floating-point types (fp8_e4m3fn_t)"),
        ("fatal error: tensor_api/tensor.h: No such file", "the tensor API"),
        ("'FmodConfig' in namespace 'AscendC' does not name a type", "FmodConfig"),
        ("'MmadMx' is not a member of 'AscendC'", "the MX formats (MmadMx)"),
    ],
)
def test_missing_parts_are_named(diagnostic, words):
    assert gaps.explain(diagnostic).startswith("error[unsupported]") and words in gaps.explain(diagnostic)
