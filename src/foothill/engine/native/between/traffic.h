// A core's log of what it did to global memory, and of what it knew about the other cores at the time.
//
// A core needs no lock to keep it. When the launch has ended, core_races.cpp compares the logs.
#pragma once

#include "between/meeting.h"

namespace foothill::engine {

class Traffic {
 public:
  enum Kind : uint8_t {
    kRead,
    kWrite,
    kAtomic,
    // Scalar accesses once more, as the data cache really makes them.
    kEarlyRead,  // as early as the line was fetched
    kLateWrite,  // as late as the line is written back
    kLineWrite,  // and with all of the line
    kKindCount
  };

  struct Stamp {
    Origin origin;
    Pipe pipe;
    uint32_t epoch;       // in which it began
    uint64_t time;        // on the pipe
    uint64_t digest = 0;  // of the values that a copy stored

    bool operator==(const Stamp& other) const {
      return time == other.time && origin == other.origin && epoch == other.epoch && pipe == other.pipe;
    }
  };

  struct Record {
    Range range;
    Stamp stamp;
    Kind kind;
  };

  // A stretch of one block in which the core heard nothing from the others.
  struct Epoch {
    int64_t block;
    Knowledge knowledge;
    std::vector<Record> records;
  };

  explicit Traffic(Ordering& ordering) : ordering_(ordering) {}

  void begin_launch(uint32_t core, Signals& signals);
  void begin_block(int64_t block);
  void finish();

  uint32_t epoch() {
    settle();
    return epochs_.size() - 1;
  }
  Stamp now(Origin origin, Pipe pipe) { return {origin, pipe, epoch(), ordering_.time(pipe)}; }
  void log(Kind kind, Range range, const Stamp& stamp) { open_[kind].assign(range, stamp); }

  // A copy's stores are logged when its values are known.
  void begin_store(Range range, const Stamp& stamp) { storing_.push_back({range, stamp, kWrite}); }
  void end_stores(uint64_t digest);

  // What a signal from `pipe` vouches for, and the other end of such a signal.
  Knowledge release(Pipe pipe);
  void acquire(const Knowledge& knowledge);
  void post(Range range, Pipe pipe) { signals_->post(range, release(pipe)); }

  // Scalar stores past the cache may overtake each other, so as signals they do not vouch for those that are pending.
  void store_past_cache(Range range, Origin origin);

  // The core is about to read a signal. It follows whoever has posted one there by the time that it acts on it.
  void poll(Range range, Origin origin);
  void settle() {
    if (!unsettled_.empty()) settle_polls();
  }

  const std::vector<Epoch>& epochs() const { return epochs_; }
  // In their order, up to a limit: the first poll of each signal, and stores with the pending one before them.
  std::vector<Record> first_polls;
  std::vector<std::pair<Record, Record>> overtakers;
  RangeMap<bool> polled;  // these bytes are for synchronization, and race by design

 private:
  void settle_polls();
  void land_stores(uint64_t until);
  Knowledge vouch(Pipe pipe);
  void begin_epoch(int64_t block, const Knowledge& knowledge);

  Ordering& ordering_;
  uint32_t core_ = 0;
  Signals* signals_ = nullptr;
  std::vector<Epoch> epochs_;
  RangeMap<Stamp> open_[kKindCount];  // the last epoch's records: a later one replaces an earlier one
  std::vector<Record> storing_, pending_;
  RangeMap<bool> unsettled_;
};

}  // namespace foothill::engine
