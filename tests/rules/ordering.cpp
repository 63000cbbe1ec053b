#include "aclnnop/aclnn_add.h"
#include "cases.h"

constexpr size_t kBytes = 256;
constexpr aclrtMemcpyKind kUp = ACL_MEMCPY_HOST_TO_DEVICE, kDown = ACL_MEMCPY_DEVICE_TO_HOST;
constexpr aclrtMemcpyKind kAcross = ACL_MEMCPY_DEVICE_TO_DEVICE;

char host[kBytes];

volatile char* pinned() {
  void* memory;
  aclrtMallocHost(&memory, 2 * kBytes);
  return static_cast<char*>(memory);
}

void* plain(volatile char* memory) { return const_cast<char*>(memory); }

void order(aclrtStream first, aclrtStream second) {
  aclrtEvent event = new_event();
  aclrtRecordEvent(event, first);
  aclrtStreamWaitEvent(second, event);
}

CASE(double_buffer_slot_reused_too_early) {
  aclrtStream loader = new_stream(), worker = new_stream();
  char *slots = zeros<char>(2 * kBytes), *result = zeros<char>(kBytes);
  for (int step = 0; step < 3; ++step) {
    char* slot = slots + step % 2 * kBytes;
    if (fixed) order(worker, loader);
    aclrtMemsetAsync(slot, kBytes, step, kBytes, loader);  // error: stream-race
    order(loader, worker);
    aclrtMemcpyAsync(result, kBytes, slot, kBytes, kAcross, worker);  // party
  }
}

CASE(blocking_copy_does_not_wait_for_a_stream) {
  aclrtStream stream = new_stream();
  char* memory = zeros<char>(kBytes);
  aclrtMemsetAsync(memory, kBytes, 1, kBytes, stream);  // party
  if (fixed) aclrtSynchronizeStream(stream);
  aclrtMemcpy(host, kBytes, memory, kBytes, kDown);  // error: stream-race
}

CASE(interleaved_views_on_two_streams) {
  float *memory = zeros(16), one = 1;
  int64_t count = 8, stride = 2, stored = 16;
  for (int64_t lane = 0; lane < 2; ++lane) {
    aclTensor* view = aclCreateTensor(&count, 1, ACL_FLOAT, &stride, fixed * lane, ACL_FORMAT_ND, &stored, 1, memory);
    uint64_t workspace;
    aclOpExecutor* executor;
    aclnnInplaceAddGetWorkspaceSize(view, view, aclCreateScalar(&one, ACL_FLOAT), &workspace, &executor);
    aclnnInplaceAdd(zeros<char>(workspace), workspace, executor, new_stream());  // error: stream-race
  }
}

CASE(branches_of_a_graph) {
  aclrtStream stream = new_stream(), side = new_stream();
  char* memory = zeros<char>(2 * kBytes);
  aclmdlRI graph;
  aclmdlRICaptureBegin(stream, ACL_MODEL_RI_CAPTURE_MODE_GLOBAL);
  order(stream, side);
  aclrtMemsetAsync(memory, kBytes, 1, kBytes, stream);                 // party
  aclrtMemsetAsync(memory + fixed * kBytes, kBytes, 2, kBytes, side);  // error: stream-race
  order(side, stream);
  aclmdlRICaptureEnd(stream, &graph);
  aclmdlRIExecuteAsync(graph, stream);
}

CASE(download_read_too_early) {
  volatile char* target = pinned();
  aclrtMemcpyAsync(plain(target), kBytes, zeros<char>(kBytes), kBytes, kDown, nullptr);  // party
  target[kBytes] = 1;  // on the same page, but none of the copy's bytes
  if (fixed) aclrtSynchronizeStream(nullptr);
  REQUIRE(target[7] == 0);  // error: host-race
}

CASE(upload_source_reused_too_early) {
  volatile char* source = pinned();
  aclrtEvent sent = new_event();
  source[0] = 1;
  aclrtMemcpyAsync(zeros<char>(kBytes), kBytes, plain(source), kBytes, kUp, nullptr);  // party
  aclrtRecordEvent(sent, nullptr);
  REQUIRE(source[0] == 1);
  if (fixed) aclrtSynchronizeEvent(sent);
  source[0] = 2;  // error: host-race
}

CASE(host_function_fills_an_upload) {
  aclrtStream stream = new_stream(), other = new_stream();
  aclrtNotify go;
  aclrtCreateNotify(&go, 0);
  volatile char* source = pinned();
  aclrtWaitAndResetNotify(go, stream, 0);
  aclrtLaunchHostFunc(stream, [](void* data) { *static_cast<char*>(data) = 1; }, plain(source));  // error: host-race
  aclrtMemcpyAsync(zeros<char>(kBytes), kBytes, plain(source), kBytes, kUp, fixed ? stream : other);  // party
  aclrtRecordNotify(go, nullptr);
}

CASE(write_while_the_copy_is_held_back) {
  aclrtNotify go;
  aclrtCreateNotify(&go, 0);
  volatile char* source = pinned();
  aclrtWaitAndResetNotify(go, nullptr, 0);
  aclrtMemcpyAsync(zeros<char>(kBytes), kBytes, plain(source), kBytes, kUp, nullptr);  // party
  if (!fixed) aclrtRecordNotify(go, new_stream());
  source[0] = 1;  // error: host-race
  if (fixed) aclrtRecordNotify(go, new_stream());
}

CASE(free_before_the_stream_is_done) {
  char* memory = zeros<char>(kBytes);
  aclrtEvent done = new_event();
  aclrtMemsetAsync(memory, kBytes, 1, kBytes, nullptr);  // party
  aclrtMemcpy(host, kBytes, zeros<char>(kBytes), kBytes, kDown);
  aclrtRecordEvent(done, nullptr);
  if (fixed) aclrtSynchronizeEvent(done);
  aclrtFree(memory);  // error: use-after-free
}

CASE(streams_wait_for_each_other) {
  aclrtStream first = new_stream(), second = new_stream();
  aclrtNotify ping, pong;
  aclrtCreateNotify(&ping, 0), aclrtCreateNotify(&pong, 0);
  if (fixed) aclrtRecordNotify(ping, first);
  aclrtWaitAndResetNotify(pong, first, 0);  // error: deadlock
  if (!fixed) aclrtRecordNotify(ping, first);
  aclrtWaitAndResetNotify(ping, second, 0);  // party
  aclrtRecordNotify(pong, second);
}

CASE(built_graph_without_an_end) {
  aclrtStream stream;
  aclrtCreateStreamWithConfig(&stream, 0, ACL_STREAM_PERSISTENT);
  aclmdlRI graph;
  aclmdlRIBuildBegin(&graph, 0);
  aclmdlRIBindStream(graph, stream, ACL_MODEL_STREAM_FLAG_HEAD);
  aclrtMemsetAsync(zeros<char>(kBytes), kBytes, 1, kBytes, stream);
  if (fixed) aclmdlRIEndTask(graph, stream);
  aclmdlRIBuildEnd(graph, nullptr);
  aclmdlRIExecuteAsync(graph, nullptr);  // error: deadlock
}

CASE(memory_left_to_a_reset) {  // with --leaks
  void* memory;
  aclrtMalloc(&memory, kBytes, ACL_MEM_MALLOC_HUGE_FIRST);  // warning: leak
  if (fixed) aclrtFree(memory);
  aclrtResetDevice(0);
  aclrtSetDevice(0);
}

CASE(things_left_at_exit) {  // with --leaks
  void* memory;
  aclrtStream stream;
  aclrtMalloc(&memory, kBytes, ACL_MEM_MALLOC_HUGE_FIRST);  // warning: leak
  aclrtCreateStream(&stream);                               // warning: leak
  if (fixed) aclrtFree(memory), aclrtDestroyStream(stream);
}
