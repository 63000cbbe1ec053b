// What a thread has heard of other threads' progress, through fences and signals.
//
// A vector clock would have an entry for each of millions of threads. Instead, all that is heard in a launch forms one
// graph, in which joining is one new node. Only two accesses that nothing simpler orders make anyone walk it.
#pragma once

#include <algorithm>
#include <map>
#include <queue>
#include <tuple>
#include <vector>

#include "simt/stamp.h"

namespace foothill::engine::simt {

using News = uint32_t;  // a node with all before it. 0 is nothing.

// These lanes of a warp have finished their accesses up to `time`.
struct Progress {
  static constexpr uint32_t kAllWarps = kMaxThreads / kWarpSize, kAllLanes = ~0u;

  uint32_t block, warp, lanes, time;
};

class Hearsay {
 public:
  bool empty() const { return nodes_.size() == 1; }

  News add(News news, Progress progress) { return append({news, 0, progress}); }

  News join(News one, News other) {
    auto [older, newer] = std::minmax(one, other);
    if (older == 0 || older == newer || newer == kEverything) return newer;
    return nodes_[newer].left == older || nodes_[newer].right == older ? newer : append({older, newer, {}});
  }

  // It walks from the newest node, only as far as it must, and goes on from there for the next question.
  bool covers(News news, Stamp stamp) {
    if (news == 0 || news == kEverything) return news != 0;
    if (news != walked_) walked_ = news, found_.clear(), due_ = {}, due_.push(news);
    if (was_found(stamp, stamp.warp()) || was_found(stamp, Progress::kAllWarps)) return true;
    while (!due_.empty()) {
      News next = due_.top();
      while (!due_.empty() && due_.top() == next) due_.pop();
      const auto& [left, right, progress] = nodes_[next];
      for (News earlier : {left, right}) {
        if (earlier != 0) due_.push(earlier);
      }
      if (progress.lanes == 0) continue;
      uint32_t& time = found_[{progress.block, progress.warp, progress.lanes}];
      time = std::max(time, progress.time);
      if (includes(progress, stamp)) return true;
    }
    return false;
  }

 private:
  // Past this many nodes, a thread counts as having heard everything: races go unseen, and none is made up.
  static constexpr News kEverything = 1 << 24;

  struct Node {
    News left, right;
    Progress progress;
  };

  static bool includes(Progress progress, Stamp stamp) {
    return progress.block == stamp.block() && (progress.warp == stamp.warp() || progress.warp == Progress::kAllWarps) &&
           (progress.lanes >> stamp.thread() % kWarpSize & 1) && stamp.time() <= progress.time;
  }

  bool was_found(Stamp stamp, uint32_t warp) const {
    auto end = found_.upper_bound({stamp.block(), warp, Progress::kAllLanes});
    return std::any_of(found_.lower_bound({stamp.block(), warp, 0}), end, [&](const auto& entry) {
      return includes({stamp.block(), warp, std::get<2>(entry.first), entry.second}, stamp);
    });
  }

  News append(Node node) {
    if (nodes_.size() == kEverything) return kEverything;
    nodes_.push_back(node);
    return nodes_.size() - 1;
  }

  std::vector<Node> nodes_{Node{}};
  News walked_ = 0;
  std::priority_queue<News> due_;
  std::map<std::tuple<uint32_t, uint32_t, uint32_t>, uint32_t> found_;  // times, by block, warp and lanes
};

}  // namespace foothill::engine::simt
