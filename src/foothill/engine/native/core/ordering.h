// The order between the pipes of one core, and the accesses that it has yet to order.
//
// Instructions run in program order here, but a race is judged by what a card guarantees: each pipe has a
// clock of what it knows to be finished, and only flags and barriers pass that knowledge on.
#pragma once

#include <array>
#include <cstring>

#include "core/problems.h"
#include "core/range_map.h"
#include "foothill/abi.h"

namespace foothill::engine {

using abi::Memory;
using abi::Pipe;

constexpr int kPipeCount = static_cast<int>(Pipe::ALL);

enum class Effect : uint8_t { kRead, kWrite, kAtomic };

// The compiler orders nothing for a call of the C API.
inline bool is_asc_call(Origin origin) { return std::strncmp(origin.name, "asc_", 4) == 0; }

class Ordering {
 public:
  using Clock = std::array<uint64_t, kPipeCount>;

  struct Conflict {
    Origin origin;
    Pipe pipe;
    uint64_t time;
    bool writes;
    Range range;
  };

  // With `automatic`, the compiler orders V after V, and the scalar unit against every other pipe.
  void reset(bool automatic) {
    automatic_ = automatic, asc_calls_ = false;
    drain_all();
  }
  void expect_asc_calls() { asc_calls_ = true; }

  // Starts an instruction. The scalar unit issues it, so it follows all that the scalar unit has waited for.
  uint64_t issue(Pipe pipe) {
    interlocked_ = 0;
    if (pipe == Pipe::S) return issued(pipe);
    acquire(pipe, known(Pipe::S));
    return ++issued(pipe);
  }

  uint64_t time(Pipe pipe) { return issued(pipe); }  // of its current instruction
  Clock& known(Pipe pipe) { return known_[static_cast<int>(pipe)]; }
  uint64_t drained(Pipe pipe) { return known(pipe)[static_cast<int>(pipe)]; }

  // The hardware makes the current instruction wait for those of `other` that it conflicts with.
  void interlock(Pipe other) { interlocked_ |= 1 << static_cast<int>(other); }

  // Records the `ranges` that the current instruction accesses in one memory, as offsets from `base` and within `hull`.
  // It calls `on_race` for each earlier access that it races.
  template <class Ranges, class OnRace>
  void access(Pipe pipe, Origin origin, Memory memory, uint64_t base, const Ranges& ranges, Range hull, Effect effect,
              OnRace on_race) {
    Histories& histories = histories_[static_cast<int>(memory)];
    for (uint32_t rest = histories.used & kConflicting[static_cast<int>(effect)]; rest != 0; rest &= rest - 1) {
      int index = __builtin_ctz(rest);
      Pipe other = static_cast<Pipe>(index / kEffectCount);
      const History& past = histories.each[index];
      if (past.latest <= known(pipe)[index / kEffectCount] || !past.hull.overlaps(hull.shifted(base))) continue;
      bool other_writes = index % kEffectCount != static_cast<int>(Effect::kRead);
      for (Range range : ranges) {
        past.stamps.for_each(range.shifted(base), [&](Range part, const Stamp& stamp) {
          bool automatic = automatic_ && !(asc_calls_ && (is_asc_call(origin) || is_asc_call(stamp.origin)));
          if (!follows(pipe, other, stamp.time, automatic))
            on_race(Conflict{stamp.origin, other, stamp.time, other_writes, part});
        });
      }
    }
    if (pipe == Pipe::S && automatic_ && !asc_calls_) return;  // nothing can race it
    int index = static_cast<int>(pipe) * kEffectCount + static_cast<int>(effect);
    History& own = histories.each[index];
    histories.used |= 1 << index;
    own.latest = issued(pipe);
    own.hull = {std::min(own.hull.start, base + hull.start), std::max(own.hull.end, base + hull.end)};
    for (Range range : ranges) own.stamps.assign(range.shifted(base), {origin, own.latest});
  }

  // What a flag from `pipe` vouches for: all of the pipe's earlier work, and all that preceded that.
  Clock release(Pipe pipe) {
    acquire(pipe, known(Pipe::S));
    Clock clock = known(pipe);
    // Scalar accesses share a time until a flag needs to tell them apart, so that their ranges merge.
    clock[static_cast<int>(pipe)] = pipe == Pipe::S ? issued(pipe)++ : issued(pipe);
    return clock;
  }

  void acquire(Pipe pipe, const Clock& clock) {
    for (int index = 0; index < kPipeCount; ++index) known(pipe)[index] = std::max(known(pipe)[index], clock[index]);
  }

  void drain(Pipe pipe) { acquire(pipe, release(pipe)); }

  void drain_all() {
    for (Clock& clock : known_) clock = issued_;
    ++issued(Pipe::S);
    for (Histories& histories : histories_) {
      for (; histories.used != 0; histories.used &= histories.used - 1) {
        History& each = histories.each[__builtin_ctz(histories.used)];
        each.stamps.clear(), each.hull = kNowhere;
      }
    }
  }

 private:
  struct Stamp {
    Origin origin;
    uint64_t time;

    bool operator==(const Stamp& other) const { return time == other.time && origin == other.origin; }
  };

  // Only the last access to each byte matters: whatever follows that one follows the earlier ones too.
  struct History {
    RangeMap<Stamp> stamps;
    uint64_t latest = 0;
    Range hull = kNowhere;
  };

  // Those of one memory, by pipe and then by effect. `used` and the masks have a bit for each.
  static constexpr int kEffectCount = 3;
  struct Histories {
    uint32_t used = 0;
    History each[kPipeCount * kEffectCount];
  };
  static constexpr uint32_t kEachPipe = ((1 << kPipeCount * kEffectCount) - 1) / 0b111;
  static constexpr uint32_t kConflicting[kEffectCount] = {0b110 * kEachPipe, 0b111 * kEachPipe, 0b011 * kEachPipe};

  // Whether the current instruction of `pipe` follows one of `other`, with the compiler's help if need be.
  bool follows(Pipe pipe, Pipe other, uint64_t time, bool automatic) {
    if (time <= known(pipe)[static_cast<int>(other)]) return true;
    if (pipe == other && (pipe == Pipe::S || time == issued(pipe))) return true;
    if (pipe != Pipe::S && interlocked_ >> static_cast<int>(other) & 1) {
      Clock clock = known(other);
      clock[static_cast<int>(other)] = time;
      acquire(pipe, clock);
      return true;
    }
    if (automatic && pipe == Pipe::V && other == Pipe::V) {
      known(pipe)[static_cast<int>(pipe)] = issued(pipe) - 1;
      return true;
    }
    bool gets_flag = automatic && (pipe == Pipe::S || other == Pipe::S);
    if (gets_flag) acquire(pipe, release(other));
    return gets_flag;
  }

  uint64_t& issued(Pipe pipe) { return issued_[static_cast<int>(pipe)]; }

  bool automatic_ = false, asc_calls_ = false;
  unsigned interlocked_ = 0;  // a bit for each pipe
  Clock issued_{};
  Clock known_[kPipeCount]{};
  Histories histories_[static_cast<int>(Memory::MAX)];
};

}  // namespace foothill::engine
