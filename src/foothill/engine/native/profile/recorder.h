// One core's log for the cost model: its instructions, and what each of them waits for. It holds no times.
//
// The waits are read off the clocks by which races are judged, so they include every flag, barrier and queue.
#pragma once

#include <map>
#include <set>
#include <utility>
#include <vector>

#include "between/traffic.h"

namespace foothill::engine {

class Spans;

class Recorder {
 public:
  static constexpr uint32_t kNone = ~uint32_t{0};

  // engine/log.py has the layouts of the next three.
  struct Entry {
    uint64_t global_address = 0;
    uint32_t call = 0, block = 0;
    uint32_t bytes = 0;         // of its largest operand, or of that in GM
    uint32_t pieces = 0;        // runs of neighbouring bytes in that operand
    uint32_t straddlers = 0;    // pieces in GM that lie in one more line of L2 than they need
    uint32_t rounds = 0;        // a vector's repeats, or a product's fractals; 0 if the bytes tell
    uint32_t scalar_steps = 0;  // flags and instructions that were issued since the last entry
    uint32_t scalar_accesses = 0;
    uint32_t local_address = 0;  // of its last operand within the core
    Pipe pipe = Pipe::S;
    Memory source = Memory::MAX, destination = Memory::MAX;
    uint8_t lane_bits = 0;
    bool bypasses_l2 = false, is_high_level = false;
  };

  struct Link {
    uint32_t earlier, later;
  };

  struct Touch {
    Range range;
    uint32_t entry;
    Memory memory;
    Pipe pipe;
    uint16_t writes;
  };

  // An entry of any core: its last one on a pipe, by a time.
  struct Moment {
    uint32_t core;
    Pipe pipe;
    uint64_t time;
  };

  struct Place {
    Memory memory;
    Range range;
    Origin origin;
    const char* name;

    auto key() const { return std::tuple{memory, range.start, range.end, origin.pc}; }
    bool operator<(const Place& other) const { return key() < other.key(); }
  };

  Recorder(Core& core, size_t max_entries, bool keeps_touches);

  // An instruction on a pipe, from just after its issue to its end. Past the limit, the entry is kNone.
  uint32_t begin(Origin origin, Pipe pipe);
  void note_operand(uint32_t entry, const abi::Operand& operand, const Spans& spans, bool writes);
  void end(uint32_t entry);

  // What the scalar unit does by itself. It gets an entry if it had to wait, or is a barrier.
  void step(Origin origin, bool is_barrier = false);
  void note_scalar(Origin origin, Memory memory, Range range, bool writes);

  // For a library that the engine does not run instruction by instruction: adds one that a card would issue.
  uint32_t add(Origin origin, const Entry& entry, std::initializer_list<uint32_t> after);
  uint32_t last(Pipe pipe) const { return last_[static_cast<int>(pipe)]; }
  void hold_next(Pipe pipe, uint32_t after) { held_[static_cast<int>(pipe)] = after; }

  void note_buffer(Memory memory, Range range, Origin origin, const char* name = "");
  void note_race(Origin origin, Moment later, Origin other, Moment earlier);

  uint32_t entry_at(Pipe pipe, uint64_t time) const;

  std::vector<Entry> entries;
  std::vector<Origin> calls;
  std::vector<Link> waits;
  std::vector<std::pair<uint32_t, Knowledge>> heard;  // from other cores, by an entry of the scalar unit
  std::vector<Touch> touches;
  std::set<Place> buffers;
  std::map<std::pair<const void*, const void*>, std::pair<Moment, Moment>> races;
  uint64_t reach[static_cast<int>(Memory::MAX)] = {};
  bool cut_short = false, ran_threads = false;

 private:
  uint32_t append(Origin origin, Entry entry);
  void note_waits(Origin origin, bool is_barrier);
  void link_news(uint32_t entry);
  void touch(uint32_t entry, Pipe pipe, Memory memory, Range range, bool writes);

  Core& core_;
  size_t max_entries_;
  bool keeps_touches_;
  std::map<std::pair<const void*, const char*>, uint32_t> call_numbers_;
  std::vector<std::pair<uint64_t, uint32_t>> by_time_[kPipeCount];
  Ordering::Clock linked_[kPipeCount] = {};  // how much of each pipe's clock the waits already say
  Knowledge knowledge_;
  std::array<uint32_t, kPipeCount> last_, held_;
  uint32_t scalar_steps_ = 0;
};

}  // namespace foothill::engine
