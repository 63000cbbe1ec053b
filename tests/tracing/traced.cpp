// Two streams, a graph with a fork, and every kind of range. Tests find its lines by their comments.
#include <atomic>
#include <csignal>
#include <cstring>
#include <thread>

#include "acl/acl.h"
#include "acl/acl_prof.h"
#include "mstx/ms_tools_ext.h"

void* stamp(const char* text) {
  void* made = aclprofCreateStamp();
  aclprofSetStampTraceMessage(made, text, strlen(text));
  return made;
}

std::atomic<bool> all_submitted;

void dawdle(void*) {
  do std::this_thread::sleep_for(std::chrono::milliseconds(200));
  while (!all_submitted);
}

int main() {
  aclrtStream first, second;
  aclrtEvent event, fork, join;
  void *a, *b;
  aclrtSetDevice(0);
  aclrtCreateStream(&first);
  aclrtCreateStream(&second);
  for (aclrtEvent* each : {&event, &fork, &join}) aclrtCreateEventExWithFlag(each, ACL_EVENT_SYNC);
  aclrtMalloc(&a, 64, ACL_MEM_MALLOC_HUGE_FIRST);  // malloc
  aclrtMalloc(&b, 64, ACL_MEM_MALLOC_HUGE_FIRST);
  std::thread([] { aclrtSetDevice(7); }).join();  // refused

  mstxDomainHandle_t domain = mstxDomainCreateA("mine");
  mstxRangeId slow = mstxDomainRangeStartA(domain, "slow", first);
  aclrtLaunchHostFunc(first, dawdle, nullptr);
  mstxDomainRangeEnd(domain, slow);
  aclrtRecordEvent(event, first);       // record
  aclrtStreamWaitEvent(second, event);  // wait
  all_submitted = true;
  aclrtSynchronizeDevice();

  aclmdlRI graph;
  aclmdlRICaptureBegin(first, ACL_MODEL_RI_CAPTURE_MODE_GLOBAL);
  aclrtRecordEvent(fork, first);       // fork
  aclrtStreamWaitEvent(second, fork);  // forked
  aclrtMemsetAsync(b, 64, 0, 64, second);
  aclrtRecordEvent(join, second);  // join
  aclrtMemsetAsync(a, 64, 0, 64, first);
  aclrtStreamWaitEvent(first, join);  // joined
  aclmdlRICaptureEnd(first, &graph);
  aclmdlRISetName(graph, "diamond");
  for (int run = 0; run < 2; ++run) aclmdlRIExecuteAsync(graph, first);
  aclrtSynchronizeStream(first);

  uint32_t id;
  aclprofPush(stamp("outer"));
  aclprofRangeStart(stamp("straddling"), &id);
  aclprofPop();
  aclprofRangeStop(id);
  aclprofMark(stamp("\"quoted\"\n\\ \xe6\x98\x87 \xff"));
  aclprofMarkEx("on a stream", 11, first);
  mstxMarkA("=dropped", nullptr);

  aclprofStepInfo* step = aclprofCreateStepInfo();
  aclprofGetStepTimestamp(step, ACL_STEP_START, first);
  aclprofTensor tensor = {1, ACL_FORMAT_ND, ACL_FLOAT16, 2, {8, 2048}};
  aclprofTensorInfo info = {aclprofStr2Id("add_1"), aclprofStr2Id("Add"), 0, 1, 0, 8, first, &tensor};
  aclprofEventAttributes attributes = {1, sizeof attributes, ACL_PROF_MESSAGE_TYPE_TENSOR_INFO, {&info}};
  aclprofRangePushEx(&attributes);
  aclprofRangePop();
  aclprofGetStepTimestamp(step, ACL_STEP_END, first);
  aclrtSynchronizeStream(first);

  mstxRangeStartA("last", nullptr);
  raise(SIGKILL);
}
