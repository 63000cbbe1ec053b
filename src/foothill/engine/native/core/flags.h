// SetFlag, WaitFlag and PipeBarrier.
#pragma once

#include "core/ordering.h"

namespace foothill::engine {

class Core;

class Flags {
 public:
  static constexpr int kIdCount = 8;

  explicit Flags(Core& core) : core_(core) {}

  void set(Origin origin, Pipe source, Pipe destination, int id);
  void wait(Origin origin, Pipe source, Pipe destination, int id);
  void barrier(Origin origin, Pipe pipe);

  // TPipe's pool of ids, which queues draw on too.
  int peek_id(Origin origin, Pipe source, Pipe destination);
  int take_id(Origin origin, Pipe source, Pipe destination);
  void release_id(Pipe source, Pipe destination, int id);
  void release_all_ids();

  // At a block's end: reports waits that were never answered, and flags that nothing waited for.
  void finish();
  void clear();

 private:
  struct Flag {
    enum class State : uint8_t { kClear, kSet, kAwaited } state = State::kClear;
    Origin origin;
    Ordering::Clock clock;
    uint64_t awaited_at;  // on the destination pipe
  };

  Flag* find(Origin origin, Pipe source, Pipe destination, int id);
  void fail_if_awaited();
  template <class Visit>
  void for_each(Flag::State state, Visit visit);

  Core& core_;
  Flag flags_[kPipeCount][kPipeCount][kIdCount];
  uint8_t taken_ids_[kPipeCount][kPipeCount] = {};
  int set_count_ = 0, awaited_count_ = 0;
};

}  // namespace foothill::engine
