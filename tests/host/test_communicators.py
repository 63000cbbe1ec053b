"""HCCL's settings and communicators."""

import ctypes
import json
import struct
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from ranks import E_NOT_SUPPORT, E_OPEN_FILE_FAILURE, E_PARA, E_PTR, E_TIMEOUT, INT32, SUM

PROGRAM = r"""
#include <stddef.h>
#include <stdio.h>
#include "hccl/hccl.h"
int main(void) {
  HcclCommConfig config;
  HcclRootInfo root;
  HcclComm comm;
  char name[COMM_NAME_MAX_LENGTH];
  HcclCommConfigInit(&config);
  strcpy(config.hcclCommName, "alone");
  aclrtSetDevice(0);
  HcclGetRootInfo(&root);
  HcclCommInitRootInfoConfig(1, &root, 0, &config, &comm);
  HcclGetCommName(comm, name);
  printf("%s %zu %zu ", name, sizeof root, sizeof config);
  printf("%zu %zu ", offsetof(HcclCommConfig, hcclAlgo), sizeof(HcclSendRecvItem));
  printf("%d %s", HcclGetCommConfigCapability() > HCCL_COMM_CONFIG_COMM_NAME, HcclGetErrorString(HCCL_E_PTR));
  return HcclCommDestroy(comm);
}
"""


def root_info(pair):
    info = np.zeros(4108, "u1")
    pair.do("HcclGetRootInfo", info)
    return info


def join(pair, devices, initialize):
    """The statuses of ranks that initialize side by side. Their communicators become the pair's."""

    def run(rank):
        pair.do("aclrtSetDevice", devices[rank])
        return initialize(rank, pair.comms[rank:])

    with ThreadPoolExecutor(2) as threads:
        return list(threads.map(run, range(len(devices))))


def assert_connected(pair):
    data = pair.uploads(np.int32([[1], [2]]))
    for rank in pair:
        assert pair.get("HcclGetRankSize", pair.comms[rank], ..., ctype=ctypes.c_uint32) == 2
        pair.call(rank, "HcclAllReduce", data[rank], data[rank], 1, INT32, SUM)
    assert pair.results(data, 1) == [[3], [3]]


def test_the_headers_are_c_with_the_vendors_layouts(run, tmp_path):
    (tmp_path / "alone.c").write_text(PROGRAM)
    done = run("alone.c")
    assert (done.status, done.stdout, done.stderr) == (0, "alone 4108 2240 320 32 1 HCCL_E_PTR", "")


def test_a_communicator_can_leak(run, tmp_path):
    (tmp_path / "leak.c").write_text(PROGRAM.replace("HcclCommDestroy(comm)", "0"))
    assert run("--leaks", "leak.c").rules == ["leak"]


def test_the_deterministic_setting_is_kept(pair):
    for value in 1, 0:
        pair.do("HcclSetConfig", 0, value)
        assert pair.get("HcclGetConfig", 0, ..., ctype=ctypes.c_int32) == value


def test_threads_join_by_root_info(pair, no_findings):
    info = root_info(pair)
    assert join(pair, [0, 1], lambda rank, comm: pair.HcclCommInitRootInfo(2, info, rank, comm)) == [0, 0]
    assert_connected(pair)


def test_one_thread_joins_for_both_in_a_group(pair, no_findings):
    info = root_info(pair)
    pair.do("HcclGroupStart")
    for rank in pair:
        pair.do("HcclCommInitRootInfo", 2, info, rank, pair.comms[rank:])
    pair.do("HcclGroupEnd")
    assert_connected(pair)


def test_a_rank_table(pair, tmp_path):
    table = tmp_path / "table.json"
    assert pair.status_of("HcclCommInitClusterInfo", bytes(table), 0, ...) == E_OPEN_FILE_FAILURE
    for text in "[1]", "{", json.dumps({"server_list": [{"device": [{"rank_id": "1"}]}]}):
        table.write_text(text)
        assert pair.status_of("HcclCommInitClusterInfo", bytes(table), 0, ...) == E_PARA
    table.write_text(json.dumps({"server_list": [{"device": [{"rank_id": "0"}, {"rank_id": "1"}]}]}))
    assert join(pair, [0, 1], lambda rank, comm: pair.HcclCommInitClusterInfo(bytes(table), rank, comm)) == [0, 0]
    assert_connected(pair)


def test_a_sub_communicator_numbers_its_ranks_anew(pair, no_findings):
    config = struct.pack("QII", 2240, 0xF0F0F0F0, 10).ljust(2240, b"\0")
    for rank in pair:
        pair.do(
            "HcclCreateSubCommConfig", pair.comms[rank:], 2, np.uint32([1, 0]), 7, 1 - rank, config, pair.comms[rank:]
        )
        assert pair.get("HcclGetRankId", pair.comms[rank], ..., ctype=ctypes.c_uint32) == 1 - rank
    assert_connected(pair)


@pytest.mark.parametrize(("devices", "ranks"), [([0, 0], [0, 1]), ([0, 1], [1, 1])], ids=["one device", "one rank"])
def test_ranks_that_cannot_be_together(pair, findings, devices, ranks):
    info = root_info(pair)
    assert join(pair, devices, lambda at, comm: pair.HcclCommInitRootInfo(2, info, ranks[at], comm)) == [E_PARA] * 2
    (finding,) = findings()
    assert finding.rule.id == "collective-mismatch"


def test_a_rank_that_never_comes(pair, findings, monkeypatch):
    monkeypatch.setenv("HCCL_CONNECT_TIMEOUT", "0")
    comm = np.zeros(1, "u8")
    assert (pair.HcclCommInitRootInfo(2, root_info(pair), 1, comm), comm[0]) == (E_TIMEOUT, 0)
    assert [each.rule.id for each in findings()] == ["collective-mismatch"]
    assert "rank 0 did not join the communicator within 0 seconds" in pair.message()


def test_refusals(pair):
    info = root_info(pair)
    assert pair.HcclSetConfig(0, 7) == E_PARA
    assert pair.HcclGetConfig(0, None) == E_PTR
    assert pair.HcclCommSuspend(None) == E_NOT_SUPPORT
    assert pair.HcclGroupEnd() == E_PARA
    assert pair.status_of("HcclCommInitRootInfo", 2, info, 2, ...) == E_PARA
    assert pair.status_of("HcclCommInitRootInfo", 2, np.zeros_like(info), 0, ...) == E_PARA
    assert pair.status_of("HcclCommInitRootInfoConfig", 1, info, 0, bytes(2240), ...) == E_PARA
    assert pair.status_of("HcclCommInitAll", 2, np.int32([0, 0]), ...) == E_PARA
    pair.message()
    assert pair.status_of("HcclCommInitRootInfo", 3, info, 0, ...) == E_PARA
    assert "--devices 3" in pair.message()
    assert [pair.HcclCommDestroy(pair.comms[0]) for _ in range(2)] == [0, E_PARA]
