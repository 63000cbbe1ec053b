// Checks the kernel for one length: `check LENGTH`.
#include <cstdio>
#include <cstdlib>
#include <vector>

#include "acl/acl.h"

void add_vectors(float* x, float* y, float* sum, uint32_t length, void* stream);

int main(int argc, char** argv) {
  const uint32_t length = argc > 1 ? std::atoi(argv[1]) : 1000;
  const size_t bytes = length * sizeof(float);
  std::vector<float> values(length), sums(length);
  for (uint32_t i = 0; i < length; ++i) values[i] = 0.5f * i;

  aclrtSetDevice(0);
  float *x, *sum;
  aclrtMalloc(reinterpret_cast<void**>(&x), bytes, ACL_MEM_MALLOC_HUGE_FIRST);
  aclrtMalloc(reinterpret_cast<void**>(&sum), bytes, ACL_MEM_MALLOC_HUGE_FIRST);
  aclrtMemcpy(x, bytes, values.data(), bytes, ACL_MEMCPY_HOST_TO_DEVICE);
  add_vectors(x, x, sum, length, nullptr);
  aclrtSynchronizeDevice();
  aclrtMemcpy(sums.data(), bytes, sum, bytes, ACL_MEMCPY_DEVICE_TO_HOST);
  aclrtResetDevice(0);

  uint32_t wrong = 0;
  for (uint32_t i = 0; i < length; ++i) wrong += sums[i] != static_cast<float>(i);
  std::printf("%u of %u sums are wrong\n", wrong, length);
  return wrong != 0;
}
