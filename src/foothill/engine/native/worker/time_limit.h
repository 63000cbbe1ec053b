// Ends a launch that runs for too long, wherever its cores are.
//
// At the deadline the images lose their right to execute. A core that spins in its own code faults at once, and one
// that is inside the engine faults on its way back. So each is stopped at a point where it holds no lock.
#pragma once

#include <atomic>
#include <future>
#include <vector>

#include "core/core.h"

namespace foothill::engine {

class TimeLimit {
 public:
  // It lasts as long as this object. With 0 there is none.
  TimeLimit(const std::vector<Core*>& crew, uint64_t microseconds);
  ~TimeLimit();

  static bool expired() { return expired_; }

  // Reports where the current core is, and stops it. It is not `running` if it has given way to other cores.
  [[noreturn]] static void stop(Core& core, bool running);

 private:
  void allow_execution(bool allowed) const;

  static inline std::atomic<bool> expired_{false};

  const std::vector<Core*>& crew_;
  std::promise<void> finished_;
  std::thread watch_;
};

}  // namespace foothill::engine
