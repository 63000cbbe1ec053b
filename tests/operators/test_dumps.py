"""Dumps, as a program asks for them and as plain NumPy reads them."""

import ctypes
import io
import json
import struct

import numpy as np
import pytest
from ml_dtypes import bfloat16
from support import Client, c_function
from tensors import compute, plan, tensor

INVALID_CONFIG, NOT_RUN, FAILURE, UNSUPPORTED = 100009, 100045, 500001, 207000
VALUES = np.float32([[1, 2, 3], [4, 5, 6]])


@pytest.fixture
def adump(sdk, acl):
    return Client(sdk.libraries / "libascend_dump.so", sdk.libraries / "libascendcl.so")


@pytest.fixture
def configure(acl, tmp_path):
    """A function that gives aclmdlSetDump a "dump" section, and returns its status."""

    def set_dump(**section):
        (tmp_path / "acl.json").write_text(json.dumps({"dump": {"dump_path": str(tmp_path)} | section}))
        return acl.aclmdlSetDump(bytes(tmp_path / "acl.json"))

    acl.aclInit(None)
    acl.do("aclmdlInitDump")
    yield set_dump
    acl.do("aclFinalize")


def loaded(file):
    with np.load(file) as archive:
        return json.loads(archive["meta"].item()), {key: archive[key].tolist() for key in archive if key != "meta"}


def square(acl, values=VALUES):
    operand = tensor(acl, values.T, values)
    compute(acl, "InplaceMul", operand, operand)


@pytest.mark.parametrize(
    ("mode", "keys"),
    [("output", ["output.selfRef"]), ("all", ["input.selfRef", "input.other", "output.selfRef"])],
)
def test_an_operators_tensors_before_and_after(acl, adump, configure, no_findings, tmp_path, mode, keys):
    assert configure(dump_op_switch="on", dump_mode=mode) == 0
    folder = adump.function("acldumpGetPath", ctypes.c_char_p)(4).decode()
    square(acl, VALUES.astype(bfloat16))
    acl.do("aclmdlFinalizeDump")
    square(acl)
    (path,) = tmp_path.rglob("*.npz")
    meta, arrays = loaded(path)
    assert str(path).startswith(f"{folder}0/aclnnInplaceMul.")
    assert arrays == {key: (VALUES.T ** (2 if "output" in key else 1)).tolist() for key in keys}
    assert (meta["version"], meta["tensors"]["output.selfRef"]["dtype"]) == (1, "ACL_BF16")


def test_a_callback_gets_the_file_in_chunks(acl, adump, configure, tmp_path):
    chunks = []

    def receive(address, length):
        _, size, is_last, offset, _ = struct.unpack("4096sIIqi", ctypes.string_at(address, 4116))
        chunks.append((length - size, is_last, offset, ctypes.string_at(address + 4116, size)))

    callback, values = c_function(receive, "Pi"), np.full(300_000, 3, "f4")
    assert configure(dump_list=[{}]) == 0
    assert [adump.acldumpRegCallback(*each) for each in ((None, 0), (callback, 1), (callback, 0))] == [FAILURE] * 2 + [
        0
    ]
    square(acl, values)
    adump.acldumpUnregCallback()
    assert [chunk[:3] for chunk in chunks] == [(4120, 0, -1), (4120, 1, -1)]
    assert loaded(io.BytesIO(b"".join(chunk[3] for chunk in chunks)))[1] == {"output.selfRef": (values**2).tolist()}
    assert not list(tmp_path.rglob("*.npz"))


def test_a_program_dumps_storage_under_its_own_name(acl, configure, no_findings, tmp_path):
    stream, tensors = acl.stream(), np.uint64([tensor(acl, VALUES[:, 1], VALUES), tensor(acl, np.int8([7]))])
    for section in {}, {"dump_op_switch": "on", "dump_mode": "all"}:
        assert configure(**section) == 0
        acl.do("aclDumpOpTensors", b"Mine", b"../layer 1", tensors, 1, 1, stream)
    acl.do("aclrtSynchronizeStream", stream)
    (path,) = tmp_path.rglob("*.npz")
    meta, arrays = loaded(path)
    assert (path.name.split(".")[:2], meta["op_name"]) == (["Mine", "___layer_1"], "../layer 1")
    assert arrays == {"input.0": VALUES.ravel().tolist(), "output.0": [7]}


def test_each_signature_is_recorded_once(acl, adump, tmp_path):
    folder = tmp_path / "made"
    assert [adump.aclopStartDumpArgs(kind, bytes(folder)) for kind in (0, 1, 1)] == [FAILURE, 0, FAILURE]
    for values in VALUES, VALUES + 1, VALUES[0]:
        square(acl, values)
    adump.do("aclopStopDumpArgs", 1)
    square(acl, VALUES[:1])
    records = [json.loads(path.read_text()) for path in folder.iterdir()]
    assert sorted(record["arguments"]["other"]["shape"] for record in records) == [[3], [3, 2]]


def test_a_faulting_operator_leaves_the_tensors_that_exist(acl, configure, tmp_path):
    assert configure(dump_scene="aic_err_brief_dump") == 0
    square(acl)
    _, _, executor = plan(acl, "InplaceMul", tensor(acl, VALUES), tensor(acl, VALUES, None, 0))
    acl.do("aclnnInplaceMul", None, 0, executor, None)
    assert acl.aclrtSynchronizeStream(None) != 0
    (path,) = tmp_path.glob("extra-info/data-dump/0/exception_info.aclnnInplaceMul.*")
    assert loaded(path)[1] == dict.fromkeys(("input.selfRef", "output.selfRef"), VALUES.tolist())


def test_a_program_saves_tensors_beside_the_exceptions(acl, adump, configure, tmp_path):
    def info(role, size):
        fields = role, size, 2, 0, acl.upload(VALUES), 2, 0, 0, 2, 0, 2, 3, *[0] * 48
        return struct.pack("iQiiQiiIII50Q", *fields)

    tensors, path = info(0, VALUES.nbytes) + info(2, 4), ctypes.create_string_buffer(4096)
    assert adump.acldumpSaveExceptionInfo(b"mine", None, tensors, 2) == FAILURE
    assert configure(dump_scene="aic_err_norm_dump") == 0
    assert adump.acldumpSaveExceptionInfo(b"../mine", None, tensors, 2) == 100000
    adump.do("acldumpSaveExceptionInfo", b"mine", b"step=3", tensors, 2)
    assert [adump.acldumpGetExceptionInfoPath(path, room) for room in (8, 4096)] == [100000, 0]
    assert path.value.decode() == f"{tmp_path}/extra-info/data-dump/0/"
    (saved,) = tmp_path.glob("extra-info/data-dump/0/mine.custom.*")
    meta, arrays = loaded(saved)
    assert (meta["user_tag"], arrays) == ("step=3", {"input.0": VALUES.tolist(), "workspace.1": [0, 0, 0x80, 0x3F]})


def test_a_dump_that_cannot_be_written_does_not_stop_the_operator(acl, configure, findings, tmp_path):
    (folder := tmp_path / "gone").mkdir()
    assert configure(dump_op_switch="on", dump_path=str(folder)) == 0
    folder.rmdir()
    folder.touch()
    findings()
    square(acl)
    assert [finding.rule.id for finding in findings()] == ["api-error"]


def test_configurations_that_are_refused(acl, configure):
    for section, status, words in [
        ({"dump_mode": "both"}, INVALID_CONFIG, "one of output, input, all"),
        ({"dump_op_switch": "on", "dump_path": "no/such/folder"}, INVALID_CONFIG, "no folder"),
        ({"dump_op_switch": "on", "dump_scene": "lite_exception"}, INVALID_CONFIG, "exclude"),
        ({"dump_path": 5}, INVALID_CONFIG, "must be a path"),
        ({"dump_data": "stats"}, UNSUPPORTED, "stats"),
        ({"dump_list": [{"layer": ["conv"]}]}, UNSUPPORTED, "layers"),
    ]:
        assert (configure(**section), words in acl.message()) == (status, True)
    assert [acl.aclmdlInitDump(), acl.aclmdlFinalizeDump(), acl.aclmdlFinalizeDump()] == [100002, 0, NOT_RUN]
