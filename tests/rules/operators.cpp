#include "aclnnop/aclnn_add.h"
#include "aclnnop/aclnn_foreach_norm.h"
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

// Doubles every other element of eight, for which a card needs a workspace.
aclTensor* plan_strided_add() {
  int64_t count = 4, stride = 2, stored = 8;
  float one = 1;
  aclTensor* view = aclCreateTensor(&count, 1, ACL_FLOAT, &stride, 0, ACL_FORMAT_ND, &stored, 1, zeros(8));
  aclnnInplaceAddGetWorkspaceSize(view, view, aclCreateScalar(&one, ACL_FLOAT), &size, &executor);
  return view;
}

CASE(workspace_left_out) {
  plan_strided_add();
  if (!fixed) size = 0;
  aclnnInplaceAdd(fixed ? zeros<char>(size) : nullptr, size, executor, nullptr);  // error: workspace-too-small
}

CASE(executor_repeated_without_being_repeatable) {
  plan_strided_add();
  if (fixed) aclSetAclOpExecutorRepeatable(executor);
  aclnnInplaceAdd(zeros<char>(size), size, executor, nullptr);  // party
  aclnnInplaceAdd(zeros<char>(size), size, executor, nullptr);  // error: executor-reuse
}

CASE(repeatable_executor_is_destroyed) {
  plan_strided_add();
  aclSetAclOpExecutorRepeatable(executor);
  if (!fixed) aclDestroyAclOpExecutor(executor);                // party
  aclnnInplaceAdd(zeros<char>(size), size, executor, nullptr);  // error: invalid-handle
}

CASE(repeatable_executor_loses_its_tensor) {
  aclTensor* view = plan_strided_add();
  aclSetAclOpExecutorRepeatable(executor);
  aclnnInplaceAdd(zeros<char>(size), size, executor, nullptr);
  if (!fixed) aclDestroyTensor(view);                           // party
  aclnnInplaceAdd(zeros<char>(size), size, executor, nullptr);  // error: invalid-handle
}

CASE(address_given_to_another_descriptor) {
  aclTensor* view = plan_strided_add();
  aclSetAclOpExecutorRepeatable(executor);
  aclSetInputTensorAddr(executor, 0, fixed ? view : vector_of(nullptr, 4), zeros(8));  // warning: no-op
}

CASE(item_destroyed_before_its_list) {
  aclTensor* item = vector_of(zeros(1), 1);
  aclTensorList* list = aclCreateTensorList(&item, 1);
  if (!fixed) aclDestroyTensor(item);  // party
  aclDestroyTensorList(list);          // error: invalid-handle
}

// The vendor generates this operator's functions, which check more than the hand-written ones.
void plan_norm() {
  float order = 2;
  aclTensor *x = vector_of(zeros(8), 8), *out = vector_of(zeros(1), 1);
  aclnnForeachNormGetWorkspaceSize(aclCreateTensorList(&x, 1), aclCreateScalar(&order, ACL_FLOAT),
                                   aclCreateTensorList(&out, 1), &size, &executor);
}

CASE(generated_operator_refuses_a_short_workspace) {
  plan_norm();
  int status = aclnnForeachNorm(zeros<char>(size), size - !fixed, executor, nullptr);  // error: workspace-too-small
  REQUIRE(status == (fixed ? 0 : 161002));
}

CASE(executor_of_the_other_kind) {
  plan_norm();
  (fixed ? aclnnForeachNorm : aclnnAdd)(zeros<char>(size), size, executor, nullptr);  // error: invalid-handle
}
