#include <chrono>
#include <thread>

#include "cases.h"
#include "hccl/hccl.h"

constexpr HcclDataType kFloat = HCCL_DATA_TYPE_FP32;
constexpr int kPeerFailed = 507048;

struct Rank {
  uint32_t id;
  HcclComm comm, second_comm;
  aclrtStream stream;
  float* data;
};

// Runs two ranks as threads. In a faulty twin, each that has work left must get an error, and must not hang.
template <class Body>
void on_two_ranks(bool fixed, Body body) {
  HcclRootInfo roots[2];
  for (HcclRootInfo& root : roots) HcclGetRootInfo(&root);
  auto run = [&](uint32_t id) {
    aclrtSetDevice(id);
    Rank rank{id, nullptr, nullptr, new_stream(), zeros(16)};
    HcclCommInitRootInfo(2, &roots[0], id, &rank.comm);
    HcclCommInitRootInfo(2, &roots[1], id, &rank.second_comm);
    body(rank);
    if (rank.stream) REQUIRE(aclrtSynchronizeStream(rank.stream) == (fixed ? 0 : kPeerFailed));
  };
  std::thread other(run, 1);
  run(0);
  other.join();
}

CASE(ranks_call_different_collectives) {  // with --devices 2
  on_two_ranks(fixed, [=](Rank& r) {
    if (r.id == 0 || fixed) HcclBarrier(r.comm, r.stream);  // party
    HcclBroadcast(r.data, 8, kFloat, 0, r.comm, r.stream);  // error: collective-mismatch
  });
}

CASE(ranks_disagree_on_the_root) {  // with --devices 2
  on_two_ranks(fixed, [=](Rank& r) {
    HcclBroadcast(r.data, 8, kFloat, fixed ? 0 : r.id, r.comm, r.stream);  // error: collective-mismatch
  });
}

CASE(receive_is_longer_than_its_send) {  // with --devices 2
  on_two_ranks(fixed, [=](Rank& r) {
    if (r.id == 0) HcclSend(r.data, 8, kFloat, 1, r.comm, r.stream);               // party
    if (r.id == 1) HcclRecv(r.data, fixed ? 8 : 16, kFloat, 0, r.comm, r.stream);  // error: collective-mismatch
  });
}

CASE(rank_destroys_its_communicator_early) {  // with --devices 2
  on_two_ranks(fixed, [=](Rank& r) {
    if (r.id == 0 || fixed) HcclBarrier(r.comm, r.stream);  // error: collective-mismatch
    if (r.id == 1 && !fixed) r.stream = nullptr;
    if (r.id == 1) HcclCommDestroy(r.comm);  // party
  });
}

CASE(two_communicators_in_opposite_order) {  // with --devices 2
  on_two_ranks(fixed, [=](Rank& r) {
    if (r.id == 0 || fixed) HcclBarrier(r.comm, r.stream);  // error: collective-mismatch
    HcclBarrier(r.second_comm, r.stream);                   // party
    if (r.id == 1 && !fixed) HcclBarrier(r.comm, r.stream);
  });
}

// The receive that would end the wait is never submitted. In the fixed twin it only comes late.
CASE(both_ranks_wait_for_their_send) {  // with --devices 2
  on_two_ranks(fixed, [=](Rank& r) {
    if (r.id == 1 && fixed) {
      std::this_thread::sleep_for(std::chrono::milliseconds(1700));
      HcclRecv(r.data, 8, kFloat, 0, r.comm, r.stream);
    }
    HcclSend(r.data, 8, kFloat, 1 - r.id, r.comm, r.stream);  // error: collective-mismatch
    aclrtSynchronizeStream(r.stream);
    if (r.id == 0 || !fixed) HcclRecv(r.data, 8, kFloat, 1 - r.id, r.comm, r.stream);
  });
}

CASE(result_is_read_on_another_stream) {  // with --devices 2
  on_two_ranks(true, [=](Rank& r) {
    aclrtStream reader = fixed ? r.stream : new_stream();
    if (r.id == 0) aclrtMemcpyAsync(r.data + 8, 32, r.data, 32, ACL_MEMCPY_DEVICE_TO_DEVICE, reader);  // party
    HcclAllReduce(r.data, r.data, 8, kFloat, HCCL_REDUCE_SUM, r.comm, r.stream);  // error: stream-race
  });
}
