// A right program that keeps the card busy from several threads. Their pinned slots share one page.
#include <atomic>
#include <cstdio>
#include <thread>
#include <vector>

#include "acl/acl.h"

constexpr int kThreads = 4, kRounds = 40;
std::atomic<int> wrong;

void check(bool right) { wrong += !right; }

void work(int* slot) {
  aclrtStream up, down;
  aclrtEvent sent;
  check(!aclrtSetDevice(0) && !aclrtCreateStream(&up) && !aclrtCreateStream(&down));
  check(!aclrtCreateEventExWithFlag(&sent, ACL_EVENT_SYNC));
  for (int round = 0; round < kRounds; ++round) {
    void* cell;
    slot[0] = round;
    check(!aclrtMalloc(&cell, 4, ACL_MEM_MALLOC_HUGE_FIRST));
    check(!aclrtLaunchHostFunc(up, [](void* at) { *static_cast<int*>(at) *= 2; }, slot));
    check(!aclrtMemcpyAsync(cell, 4, slot, 4, ACL_MEMCPY_HOST_TO_DEVICE, up));
    check(!aclrtRecordEvent(sent, up) && !aclrtStreamWaitEvent(down, sent));
    check(!aclrtMemcpyAsync(slot + 1, 4, cell, 4, ACL_MEMCPY_DEVICE_TO_HOST, down));
    check(!aclrtSynchronizeStream(down) && slot[1] == 2 * round && !aclrtFree(cell));
  }
}

int main() {
  void* slots;
  check(!aclrtSetDevice(0) && !aclrtMallocHost(&slots, 8 * kThreads));
  std::vector<std::thread> threads;
  for (int index = 0; index < kThreads; ++index) threads.emplace_back(work, static_cast<int*>(slots) + 2 * index);
  for (std::thread& thread : threads) thread.join();
  std::printf("%d wrong\n", wrong.load());
}
