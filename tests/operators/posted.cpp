// Descriptors are made without waiting for the card. Here other threads use them at once, and so does a fork.
#include <sys/wait.h>
#include <unistd.h>

#include <atomic>
#include <cstdio>
#include <thread>
#include <vector>

#include "aclnn/acl_meta.h"

constexpr int kThreads = 4, kRounds = 1200;  // more descriptors than one block of handles has
std::atomic<aclTensor*> latest;
std::atomic<int> wrong;

aclTensor* make(int64_t length) {
  return aclCreateTensor(&length, 1, ACL_INT8, &length, length, ACL_FORMAT_ND, &length, 1, nullptr);
}

// The shape of one from `make` equals its offset, although its arrays are long gone.
void check_and_destroy(aclTensor* tensor) {
  int64_t offset = -1, *shape = nullptr;
  uint64_t rank = 0;
  wrong += aclGetViewOffset(tensor, &offset) || aclGetViewShape(tensor, &shape, &rank) || rank != 1 || *shape != offset;
  wrong += aclDestroyTensor(tensor) != 0;
  delete[] shape;
}

int main() {
  latest = make(1);
  std::vector<std::thread> threads;
  for (int index = 0; index < kThreads; ++index) {
    threads.emplace_back([] {
      for (int round = 0; round < kRounds; ++round) check_and_destroy(latest.exchange(make(round)));
    });
  }
  for (std::thread& thread : threads) thread.join();

  std::vector<aclTensor*> many;  // more than one message holds
  for (int index = 0; index < 300; ++index) many.push_back(make(index));
  if (fork() == 0) {
    check_and_destroy(make(7));
    _exit(wrong != 0);
  }
  for (aclTensor* tensor : many) check_and_destroy(tensor);
  int status;
  wait(&status);
  std::printf("%d wrong\n", wrong + status);
}
