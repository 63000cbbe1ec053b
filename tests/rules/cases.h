// Each case is a faulty program and its fixed twin: `PROGRAM CASE faulty` or `PROGRAM CASE fixed`.
//
// A comment such as `// error: out-of-bounds` marks the line of each finding that the faulty one must give,
// and `// party` a line that one of them must show too. The fixed one must give none.
#pragma once

#include <cstdio>
#include <cstdlib>
#include <map>
#include <string>
#include <vector>

#include "acl/acl.h"

inline std::map<std::string, void (*)(bool)> cases;

#define CASE(name)                                             \
  void name(bool);                                             \
  const bool name##_known = cases.emplace(#name, name).second; \
  void name(bool fixed)

#define REQUIRE(condition) \
  if (!(condition)) std::exit((std::printf("line %d: %s\n", __LINE__, #condition), 3))

template <class T = float>
T* zeros(size_t count) {
  void* memory;
  aclrtMalloc(&memory, count * sizeof(T), ACL_MEM_MALLOC_HUGE_FIRST);
  aclrtMemset(memory, count * sizeof(T), 0, count * sizeof(T));
  return static_cast<T*>(memory);
}

inline aclrtStream new_stream() {
  aclrtStream stream;
  aclrtCreateStream(&stream);
  return stream;
}

inline aclrtEvent new_event() {
  aclrtEvent event;
  aclrtCreateEventExWithFlag(&event, ACL_EVENT_SYNC);
  return event;
}

int main(int, char** argv) {
  aclrtSetDevice(0);
  cases.at(argv[1])(std::string(argv[2]) == "fixed");
  std::printf("status %d\n", aclrtSynchronizeDevice());
}
