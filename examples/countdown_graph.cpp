// A graph with a WHILE node: each pass adds a step to a sum, and counts the loop's own condition down.
#include <cstdio>
#include <cstdlib>

#include "acl/acl.h"
#include "aclnnop/aclnn_add.h"

#define CHECK(call) \
  if ((call) != ACL_SUCCESS) std::exit((std::fputs(aclGetRecentErrMsg(), stderr), 1))

int64_t* upload(int64_t value) {
  void* cell;
  CHECK(aclrtMalloc(&cell, sizeof value, ACL_MEM_MALLOC_HUGE_FIRST));
  CHECK(aclrtMemcpy(cell, sizeof value, &value, sizeof value, ACL_MEMCPY_HOST_TO_DEVICE));
  return static_cast<int64_t*>(cell);
}

// Queues `*target += factor * *source`.
void add_to(void* target, void* source, int64_t factor, aclrtStream stream) {
  const int64_t one = 1;
  aclTensor* self = aclCreateTensor(&one, 1, ACL_INT64, nullptr, 0, ACL_FORMAT_ND, &one, 1, target);
  aclTensor* other = aclCreateTensor(&one, 1, ACL_INT64, nullptr, 0, ACL_FORMAT_ND, &one, 1, source);
  aclScalar* alpha = aclCreateScalar(&factor, ACL_INT64);
  uint64_t workspace_bytes;
  aclOpExecutor* executor;
  CHECK(aclnnInplaceAddGetWorkspaceSize(self, other, alpha, &workspace_bytes, &executor));
  void* workspace = nullptr;  // a graph needs it for as long as it lives
  if (workspace_bytes > 0) CHECK(aclrtMalloc(&workspace, workspace_bytes, ACL_MEM_MALLOC_HUGE_FIRST));
  CHECK(aclnnInplaceAdd(workspace, workspace_bytes, executor, stream));
  aclDestroyTensor(self), aclDestroyTensor(other), aclDestroyScalar(alpha);
}

int main() {
  CHECK(aclrtSetDevice(0));
  aclrtStream stream, body_stream;
  CHECK(aclrtCreateStream(&stream));
  CHECK(aclrtCreateStream(&body_stream));
  int64_t *sum = upload(0), *one = upload(1);

  aclmdlRI graph, body;
  aclmdlRICondHandle condition;
  uint64_t* counter;
  CHECK(aclmdlRICaptureBegin(stream, ACL_MODEL_RI_CAPTURE_MODE_GLOBAL));
  CHECK(aclmdlRICaptureGetInfo(stream, nullptr, &graph));
  CHECK(aclmdlRICondHandleCreate(graph, 10, ACL_MODEL_RI_COND_HANDLE_ASSIGN_DEFAULT, &condition));
  CHECK(aclmdlRICondHandleGetCondPtr(condition, &counter));
  CHECK(aclmdlRIAddCondTask({condition, ACL_MODEL_RI_COND_TYPE_WHILE, 1, &body}, stream, 0));
  CHECK(aclmdlRICaptureToModelRIBegin(body_stream, body, ACL_MODEL_RI_CAPTURE_MODE_GLOBAL));
  add_to(sum, counter, 1, body_stream);
  add_to(counter, one, -1, body_stream);
  CHECK(aclmdlRICaptureEnd(body_stream, &body));
  CHECK(aclmdlRICaptureEnd(stream, &graph));

  for (int launch = 1; launch <= 2; ++launch) {
    int64_t result;
    CHECK(aclmdlRIExecuteAsync(graph, stream));
    CHECK(aclrtSynchronizeStream(stream));
    CHECK(aclrtMemcpy(&result, sizeof result, sum, sizeof result, ACL_MEMCPY_DEVICE_TO_HOST));
    std::printf("after launch %d: %lld\n", launch, static_cast<long long>(result));
  }
  CHECK(aclmdlRIDestroy(graph));
  CHECK(aclrtResetDevice(0));
}
