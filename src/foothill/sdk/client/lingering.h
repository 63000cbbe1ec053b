// Waits for a message without going to sleep, as long as that pays. foothill/lingering.py explains the rule.
#pragma once

#include <poll.h>

#include <algorithm>
#include <chrono>

namespace foothill {

class Lingerer {
 public:
  void linger(int fd) {
    if (to_skip_ > 0) return void(--to_skip_);
    pollfd readable{fd, POLLIN, 0};
    if (poll(&readable, 1, 0) != 0) return;
    for (auto deadline = Clock::now() + kMoment; poll(&readable, 1, 0) == 0;) {
      if (Clock::now() > deadline) return void(penalty_ = to_skip_ = std::min(2 * penalty_ + 1, kMaxPenalty));
    }
    penalty_ /= 2;
  }

 private:
  using Clock = std::chrono::steady_clock;
  static constexpr std::chrono::microseconds kMoment{300};
  static constexpr int kMaxPenalty = 1023;

  int penalty_ = 0, to_skip_ = 0;
};

}  // namespace foothill
