#include <dlfcn.h>

#include <thread>

#include "aclnnop/aclnn_add.h"
#include "aclnnop/aclnn_mul.h"
#include "cases.h"

constexpr size_t kBytes = 256;
constexpr aclrtMemcpyKind kUp = ACL_MEMCPY_HOST_TO_DEVICE, kDown = ACL_MEMCPY_DEVICE_TO_HOST;
constexpr aclrtMemcpyKind kAcross = ACL_MEMCPY_DEVICE_TO_DEVICE;
constexpr aclrtMemMallocPolicy kPolicy = ACL_MEM_MALLOC_HUGE_FIRST;

char host[4 * kBytes];

aclTensor* floats(void* data, int64_t count, int64_t stride = 1) {
  int64_t stored = count * stride;
  return aclCreateTensor(&count, 1, ACL_FLOAT, &stride, 0, ACL_FORMAT_ND, &stored, 1, data);
}

aclOpExecutor* plan_add(aclTensor* self, aclTensor* other) {
  float one = 1;
  uint64_t workspace;
  aclOpExecutor* executor;
  aclnnInplaceAddGetWorkspaceSize(self, other, aclCreateScalar(&one, ACL_FLOAT), &workspace, &executor);
  return executor;
}

CASE(thread_without_a_device) {
  std::thread([=] {
    void* memory;
    if (fixed) aclrtSetDevice(0);
    aclrtMalloc(&memory, kBytes, kPolicy);  // warning: api-error
  }).join();
}

CASE(stream_of_another_context) {
  aclrtContext first, second;
  aclrtGetCurrentContext(&first);
  aclrtStream stream;
  aclrtCreateStream(&stream);  // party
  aclrtCreateContext(&second, 0);
  if (fixed) aclrtSetCurrentContext(first);
  aclrtDestroyStream(stream);  // warning: api-error
}

CASE(function_that_is_not_built) {
  auto lock = reinterpret_cast<int (*)(int, void*)>(dlsym(RTLD_DEFAULT, "aclrtSnapShotProcessLock"));
  if (!fixed) REQUIRE(lock(0, nullptr) == 207000);  // error: unsupported
}

CASE(stream_used_after_its_end) {
  aclrtStream stream = new_stream();
  if (!fixed) aclrtDestroyStream(stream);  // party
  aclrtSynchronizeStream(stream);          // error: invalid-handle
}

CASE(event_in_place_of_a_stream) {
  aclrtEvent event = new_event();
  aclrtStream stream = new_stream();
  aclrtRecordEvent(event, fixed ? stream : event);  // error: invalid-handle
}

CASE(double_free) {
  void* memory = zeros(8);
  if (!fixed) aclrtFree(memory);  // party
  aclrtFree(memory);              // error: invalid-handle
}

CASE(upload_past_the_allocation) {
  void* memory;
  aclrtMalloc(&memory, fixed ? 2 * kBytes : kBytes, kPolicy);  // party
  aclrtMemcpy(memory, 2 * kBytes, host, 2 * kBytes, kUp);      // error: out-of-bounds
}

CASE(download_into_a_small_pinned_buffer) {
  void* pinned;
  aclrtMallocHost(&pinned, fixed ? kBytes : kBytes / 2);                    // party
  aclrtMemcpyAsync(pinned, kBytes, zeros(kBytes), kBytes, kDown, nullptr);  // error: out-of-bounds
}

CASE(padding_is_read_silently_but_not_written) {
  char* memory = zeros<char>(40);
  aclrtMemcpy(host, 96, memory, 96, kDown);
  aclrtMemset(memory, 96, 0, fixed ? 40 : 41);  // warning: out-of-bounds
}

CASE(tensor_larger_than_its_memory) {
  aclOpExecutor* executor = plan_add(floats(zeros(100), 100), floats(zeros(fixed ? 100 : 25), 100));
  aclnnInplaceAdd(nullptr, 0, executor, nullptr);  // error: out-of-bounds
}

CASE(tensor_on_the_host) {
  aclOpExecutor* executor = plan_add(floats(zeros(8), 8), floats(fixed ? static_cast<void*>(zeros(8)) : host, 8));
  aclnnInplaceAdd(nullptr, 0, executor, nullptr);  // error: host-device-access
}

CASE(copy_from_freed_memory) {
  void* memory = zeros<char>(kBytes);
  if (!fixed) aclrtFree(memory);                     // party
  aclrtMemcpy(host, kBytes, memory, kBytes, kDown);  // error: use-after-free
}

CASE(download_of_unwritten_memory) {
  char* memory;
  aclrtMalloc(reinterpret_cast<void**>(&memory), kBytes, kPolicy);  // party
  if (fixed) aclrtMemset(memory + 100, 1, 0, 1);                    // the rest may be padding
  aclrtMemcpy(host, kBytes, memory, kBytes, kDown);                 // warning: uninitialized
}

CASE(copies_carry_the_unwritten_state) {
  char *source, *copy = zeros<char>(kBytes);
  aclrtMalloc(reinterpret_cast<void**>(&source), kBytes, kPolicy);
  aclrtMemset(source, kBytes, 0, fixed ? kBytes : kBytes - 1);
  aclrtMemcpy(copy, kBytes, source, kBytes, kAcross);
  aclOpExecutor* executor = plan_add(floats(zeros(64), 64), floats(copy, 64));
  aclnnInplaceAdd(nullptr, 0, executor, nullptr);  // warning: uninitialized
}

CASE(strided_view_skips_the_unwritten) {
  float* memory;
  aclrtMalloc(reinterpret_cast<void**>(&memory), kBytes, kPolicy);  // party
  for (int even = 0; even < 16; even += 2) aclrtMemset(memory + even, 4, 0, 4);
  aclOpExecutor* executor = plan_add(floats(zeros(8), 8), floats(memory + !fixed, 8, 2));
  aclnnInplaceAdd(zeros(1024), 4096, executor, nullptr);  // warning: uninitialized
}

CASE(workspace_released_before_the_launch) {
  float one = 1;
  uint64_t size;
  aclOpExecutor* executor;
  aclTensor *dense = floats(zeros(8), 8), *strided = floats(zeros(16), 8, 2);
  aclnnInplaceAddGetWorkspaceSize(dense, strided, aclCreateScalar(&one, ACL_FLOAT), &size, &executor);
  char* workspace = zeros<char>(size);
  if (!fixed) aclrtFree(workspace);                     // party
  aclnnInplaceAdd(workspace, size, executor, nullptr);  // error: use-after-free
}

CASE(bfloat16_on_an_inference_chip) {  // with --chip Ascend310P3
  int64_t count = 8, stride = 1;
  aclDataType type = fixed ? ACL_FLOAT16 : ACL_BF16;
  aclTensor* tensor = aclCreateTensor(&count, 1, type, &stride, 0, ACL_FORMAT_ND, &count, 1, zeros(8));
  uint64_t size;
  aclOpExecutor* executor;
  int status = aclnnInplaceMulGetWorkspaceSize(tensor, tensor, &size, &executor);  // warning: api-error
  REQUIRE(status == (fixed ? 0 : 161002));
}

CASE(copy_between_devices) {  // with --devices 2
  char* first = zeros<char>(kBytes);
  aclrtSetDevice(1);
  if (fixed) aclrtDeviceEnablePeerAccess(0, 0);
  aclrtMemcpy(zeros<char>(kBytes), kBytes, first, kBytes, kAcross);  // warning: no-peer-access
}

CASE(executor_launched_twice) {
  aclTensor* tensor = floats(zeros(8), 8);
  aclOpExecutor* executor = plan_add(tensor, tensor);
  aclnnInplaceAdd(nullptr, 0, executor, nullptr);  // party
  if (fixed) executor = plan_add(tensor, tensor);
  aclnnInplaceAdd(nullptr, 0, executor, nullptr);  // error: executor-reuse
}

CASE(blocking_copy_during_capture) {
  aclrtStream stream = new_stream();
  void* memory = zeros<char>(kBytes);
  aclmdlRI graph;
  aclmdlRICaptureMode mode = ACL_MODEL_RI_CAPTURE_MODE_RELAXED;
  aclmdlRICaptureBegin(stream, ACL_MODEL_RI_CAPTURE_MODE_GLOBAL);  // party
  if (fixed) aclmdlRICaptureThreadExchangeMode(&mode);
  aclrtMemcpy(memory, kBytes, host, kBytes, kUp);  // error: capture-unsafe
  aclmdlRICaptureEnd(stream, &graph);
}

CASE(synchronization_during_capture) {
  aclrtStream stream = new_stream();
  aclmdlRI graph;
  aclmdlRICaptureBegin(stream, ACL_MODEL_RI_CAPTURE_MODE_RELAXED);  // party
  if (fixed) aclmdlRICaptureEnd(stream, &graph);
  aclrtSynchronizeStream(stream);  // error: capture-unsafe
  if (!fixed) aclmdlRICaptureEnd(stream, &graph);
}

CASE(fork_without_a_join) {
  aclrtStream stream = new_stream(), side = new_stream();
  aclrtEvent fork = new_event(), join = new_event();
  aclmdlRI graph;
  aclmdlRICaptureBegin(stream, ACL_MODEL_RI_CAPTURE_MODE_RELAXED);
  aclrtRecordEvent(fork, stream);
  aclrtStreamWaitEvent(side, fork);
  aclrtRecordEvent(join, side);  // party
  if (fixed) aclrtStreamWaitEvent(stream, join);
  aclmdlRICaptureEnd(stream, &graph);  // error: capture-unjoined
}

CASE(condition_with_a_default) {
  aclrtStream stream = new_stream(), body_stream = new_stream();
  aclmdlRI graph, body;
  aclmdlRICondHandle handle;
  uint64_t *condition, yes = 1;
  aclmdlRICaptureBegin(stream, ACL_MODEL_RI_CAPTURE_MODE_GLOBAL);
  aclmdlRICaptureGetInfo(stream, nullptr, &graph);
  aclmdlRICondHandleCreate(graph, 0, static_cast<aclmdlRICondHandleFlag>(!fixed), &handle);
  aclmdlRICondHandleGetCondPtr(handle, &condition);
  aclmdlRIAddCondTask({handle, ACL_MODEL_RI_COND_TYPE_IF, 1, &body}, stream, 0);
  aclmdlRICaptureToModelRIBegin(body_stream, body, ACL_MODEL_RI_CAPTURE_MODE_GLOBAL);
  aclmdlRICaptureEnd(body_stream, &body);
  aclmdlRICaptureEnd(stream, &graph);
  aclrtMemcpy(condition, sizeof yes, &yes, sizeof yes, kUp);  // warning: condition-overwritten
  aclmdlRIExecuteAsync(graph, stream);                        // party
}

CASE(graph_replays_old_addresses) {
  aclrtStream stream = new_stream();
  void *weights = zeros<char>(kBytes), *result = zeros<char>(kBytes);
  aclmdlRI graph;
  aclmdlRICaptureBegin(stream, ACL_MODEL_RI_CAPTURE_MODE_GLOBAL);
  aclrtMemcpyAsync(result, kBytes, weights, kBytes, kAcross, stream);  // error: use-after-free
  aclmdlRICaptureEnd(stream, &graph);
  if (!fixed) aclrtFree(weights);                                                // party
  for (int reload = 0; reload < 1100; ++reload) aclrtFree(zeros<char>(kBytes));  // until its address is used again
  zeros<char>(kBytes);
  aclmdlRIExecuteAsync(graph, stream);
}
