"""Repeatable executors, and new addresses for their tensors."""

import ctypes

import numpy as np
import pytest
from tensors import plan, scalar, tensor

from foothill import chips
from foothill.errors import AclError
from foothill.findings import rules
from foothill.operators.operator import Operator
from foothill.operators.plan import Plan


def repeatable(acl, name, *arguments):
    """The executor, and a function that launches it."""
    status, size, executor = plan(acl, name, *arguments)
    assert status == 0, acl.message()
    acl.do("aclSetAclOpExecutorRepeatable", executor)
    workspace = acl.malloc(size + 1)
    return executor, lambda stream=None: acl.do(f"aclnn{name}", workspace, size, executor, stream)


def listed(acl, *handles):
    return acl.function("aclCreateTensorList", ctypes.c_void_p)(np.uint64(handles), len(handles))


def floats(acl, address, count=2):
    acl.do("aclrtSynchronizeDevice")
    return acl.download(address, count, "f4").tolist()


SETTERS = [
    f"{prefix}Set{kind}{side}TensorAddr"
    for prefix in ("acl", "Acl")
    for kind in ("", "Dynamic")
    for side in ("", "Input", "Output")
]


@pytest.mark.parametrize("setter", [*SETTERS, "aclSetRawTensorAddr"])
def test_a_hand_written_operator_follows_the_descriptor_and_keeps_its_offset(acl, no_findings, setter):
    storage = np.float32([0, 1, 2])
    first, second = acl.upload(storage), acl.upload(10 * storage)
    operand, alpha = tensor(acl, storage[1:], storage, first), scalar(acl, np.float32(2))
    executor, launch = repeatable(acl, "InplaceAdd", operand, tensor(acl, np.float32([1, 1])), alpha)
    acl.do("aclDestroyScalar", alpha)
    launch()
    launch()
    target = (executor, 9, 0, listed(acl, operand)) if "Dynamic" in setter else (executor, 9, operand)
    acl.do(setter, *((operand,) if "Raw" in setter else target), second)
    launch()
    acl.do("aclDestroyAclOpExecutor", executor)
    assert (floats(acl, first, 3), floats(acl, second, 3)) == ([0, 5, 6], [0, 12, 22])


def test_a_queued_task_keeps_its_addresses(acl, no_findings, held):
    (stream, release), values = held, np.float32([2, 3])
    first, second = acl.upload(values), acl.upload(2 * values)
    operand = tensor(acl, values, None, first)
    executor, launch = repeatable(acl, "InplaceMul", operand, operand)
    launch(stream)
    acl.do("aclSetInputTensorAddr", executor, 0, operand, second)
    launch(stream)
    release()
    assert (floats(acl, first), floats(acl, second)) == ([4, 9], [16, 36])


def test_the_setters_check_in_the_cards_order(acl):
    operand = tensor(acl, np.float32([1]))
    assert acl.aclSetAclOpExecutorRepeatable(None) == acl.aclSetTensorAddr(None, 0, None, 64) == 561103
    assert acl.aclSetDynamicTensorAddr(None, 0, 1, listed(acl, operand), 64) == 161002
    assert acl.aclSetTensorAddr(None, 0, operand, 64) == 561103
    assert acl.get("aclGetRawTensorAddr", operand, ...) == 64


@pytest.mark.parametrize(
    ("setter", "indices", "result"),
    [
        ("InputTensorAddr", [1], [2, 90]),  # the lists are flattened
        ("InputTensorAddr", [2], [11, 12]),
        ("TensorAddr", [1], [2, 90]),
        ("DynamicInputTensorAddr", [0, 1], [2, 90]),
        ("DynamicTensorAddr", [0, 1], [2, 90]),
        ("OutputTensorAddr", [1], [2, 0, 3]),
        ("TensorAddr", [4], [2, 0, 3]),  # after the inputs
        ("DynamicOutputTensorAddr", [0, 1], [2, 0, 3]),
        ("DynamicTensorAddr", [2, 1], [2, 0, 3]),
    ],
)
def test_a_generated_operator_goes_by_the_index(acl, no_findings, setter, indices, result):
    """It adds 1 to [1] and [2]. Then one of its five tensors moves to the second element of a spare pair."""
    one, pair = np.float32([1]), np.float32([0, 89 if indices[-1] == 1 else 10])
    outputs, spare = acl.upload(np.float32([0, 0])), acl.upload(pair)
    x = listed(acl, tensor(acl, one), tensor(acl, 2 * one))
    out = listed(acl, *(tensor(acl, one, None, outputs + 4 * at) for at in range(2)))
    executor, launch = repeatable(acl, "ForeachAddScalar", x, tensor(acl, one), out)
    for each in x, out:
        acl.do("aclDestroyTensorList", each)
    stranger = tensor(acl, pair[1:], pair, 0)
    acl.do(f"aclSet{setter}", executor, *indices, listed(acl, 0, stranger) if "Dynamic" in setter else stranger, spare)
    launch()
    assert [*floats(acl, outputs), *floats(acl, spare)[1:]][: len(result)] == result


def test_a_slot_must_hold_a_tensor_and_an_updated_one_is_on_both_sides(acl):
    values, other = np.float32([4, 9]), tensor(acl, np.float32([0]))
    x, spare = listed(acl, tensor(acl, values)), acl.upload(values)
    executor, _ = repeatable(acl, "ForeachPowScalarAndTensor", scalar(acl, np.float32(2)), x, x)
    assert [acl.aclSetInputTensorAddr(executor, index, other, spare) for index in range(3)] == [161002, 0, 161002]
    executor, launch = repeatable(acl, "ForeachMulListInplace", x, listed(acl, tensor(acl, values)))
    acl.do("aclSetInputTensorAddr", executor, 0, other, spare)
    launch()
    assert floats(acl, spare) == [16, 81]


def test_a_shape_that_depends_on_the_data_cannot_repeat(acl):
    _, _, executor = plan(acl, "Nonzero", tensor(acl, np.float32([1])), tensor(acl, np.int64([[0]])))
    assert acl.aclSetAclOpExecutorRepeatable(executor) == 561000


def test_a_first_phase_that_breaks_is_unsupported():
    broken = Operator("Broken", "broken", lambda: 1 // 0, (), {}, (), scratch=False, generated=False)
    with pytest.raises(AclError, match="does not support aclnnBroken with these arguments") as raised:
        Plan(broken, chips.find(chips.DEFAULT), [])
    assert raised.value.rule is rules.UNSUPPORTED


@pytest.mark.parametrize(
    ("source", "name"),
    [
        ('#include "aclnnop/aclnn_teleport.h"\nint main() {}', "aclnnop/aclnn_teleport.h"),
        ('#include "aclnnop/aclnn_add.h"\nint main() { return aclnnAddV9(0, 0, 0, 0); }', "aclnnAddV9"),
        ('extern "C" int aclnnTeleport();\nint main() { return aclnnTeleport(); }', "aclnnTeleport"),
    ],
)
def test_an_operator_that_is_lacking_fails_the_build_by_name(run, tmp_path, source, name):
    (tmp_path / "main.cpp").write_text(source)
    assert f"error[unsupported]: Foothill lacks {name}" in run("main.cpp").stderr
