#include "aclnnop/aclnn_add.h"
#include "aclnnop/aclnn_index_select.h"
#include "cases.h"

aclTensor* vector_of(void* data, int64_t length, aclDataType type = ACL_FLOAT) {
  return aclCreateTensor(&length, 1, type, nullptr, 0, ACL_FORMAT_ND, &length, 1, data);
}

aclTensor* one_index(int64_t value) {
  int64_t* index = zeros<int64_t>(1);
  aclrtMemcpy(index, sizeof value, &value, sizeof value, ACL_MEMCPY_HOST_TO_DEVICE);
  return vector_of(index, 1, ACL_INT64);
}

uint64_t size;
aclOpExecutor* executor;

CASE(index_past_the_axis) {
  aclnnIndexSelectGetWorkspaceSize(vector_of(zeros(4), 4), 0, one_index(fixed ? 3 : 4), vector_of(zeros(1), 1), &size,
                                   &executor);
  aclnnIndexSelect(nullptr, 0, executor, nullptr);  // error: out-of-bounds
}

CASE(unwritten_element_is_moved_and_then_used) {
  void* half_written;
  aclrtMalloc(&half_written, 16, ACL_MEM_MALLOC_HUGE_FIRST);
  aclrtMemset(half_written, 8, 0, 8);
  aclTensor* picked = vector_of(zeros(1), 1);
  aclnnIndexSelectGetWorkspaceSize(vector_of(half_written, 4), 0, one_index(fixed ? 1 : 2), picked, &size, &executor);
  aclnnIndexSelect(nullptr, 0, executor, nullptr);
  float one = 1;
  aclnnInplaceAddGetWorkspaceSize(picked, picked, aclCreateScalar(&one, ACL_FLOAT), &size, &executor);
  aclnnInplaceAdd(nullptr, 0, executor, nullptr);  // warning: uninitialized
}
