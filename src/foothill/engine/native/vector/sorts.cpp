// Sorting and merging records, with the highest score first. Equal scores keep their order.
#include "vector/shuffle.h"

namespace foothill::engine::shuffles {
namespace {

// A record has a score in its first half and an index in its second.
constexpr uint64_t kRecordBytes = 8, kHalfBytes = 4, kRecordsPerRepeat = 32;
constexpr int kLists = abi::Merge::kLists;

int32_t rank_at(const char* score, uint32_t bytes) {
  return rank_of(bytes == 2 ? Lane<half>::widen(load<half>(score)) : load<float>(score));
}

struct Entry {
  int32_t rank;
  uint32_t place, score, index;
  bool index_written;

  bool operator<(const Entry& other) const { return rank != other.rank ? rank > other.rank : place < other.place; }
};

struct Scratch {
  std::vector<Entry> entries;
  std::vector<const char*> merged;
};

void sort(Core& core, Origin origin, const abi::Sort& instruction) {
  if (!core.has(Pipe::V)) return;
  uint32_t bytes = require_real(core, origin, instruction.type);
  core.require_range(origin, "repeatTime", instruction.repeats, 0, UINT8_MAX);
  if (idle(core, origin, "repeatTime", instruction.repeats)) return;

  Shuffle step(core, origin);
  uint32_t total = instruction.repeats * kRecordsPerRepeat, run = instruction.whole ? total : kRecordsPerRepeat;
  Tensor scores = step.read(1, instruction.scores, total * bytes);
  Tensor indices = step.read(2, instruction.indices, total * kHalfBytes);
  Tensor destination = step.write(0, instruction.destination, total * kRecordBytes);

  Feedback over_scores(step, destination, scores), over_indices(step, destination, indices);
  // A card sorts repeat by repeat, even if it merges them afterwards.
  for (uint64_t first = 0; first < total; first += kRecordsPerRepeat) {
    over_scores.reads(scores.data + first * bytes, kRecordsPerRepeat * bytes);
    over_indices.reads(indices.data + first * kHalfBytes, kRecordsPerRepeat * kHalfBytes);
    for (Feedback* feedback : {&over_scores, &over_indices}) {
      feedback->writes(destination.data + first * kRecordBytes, kRecordsPerRepeat * kRecordBytes);
    }
  }

  std::vector<Entry>& entries = core.unit<Scratch>().entries;
  char* record = destination.data;
  for (uint32_t first = 0; first < total; first += run) {
    bool certain = step.written(scores.data + first * bytes, run * bytes);  // any score may displace all others
    entries.clear();
    for (uint32_t place = first; place < first + run; ++place) {
      const char *score = scores.data + place * bytes, *index = indices.data + place * kHalfBytes;
      uint32_t bits = bytes == 2 ? load<uint16_t>(score) : load<uint32_t>(score);  // zeros above a half are a guess
      entries.push_back({rank_at(score, bytes), place, bits, load<uint32_t>(index), step.written(index, kHalfBytes)});
    }
    std::sort(entries.begin(), entries.end());
    for (const Entry& entry : entries) {
      step.put(record, &entry.score, kHalfBytes, certain);
      step.put(record + kHalfBytes, &entry.index, kHalfBytes, certain && entry.index_written);
      record += kRecordBytes;
    }
  }
  if (instruction.whole) step.require_apart(step.spoil(3, instruction.temporary, total * kRecordBytes), destination);
}

// Whether the lists are laid out in the one way that the hardware can repeat.
bool can_repeat(const abi::Merge& instruction) {
  bool regular = instruction.valid_bits == 15 && !instruction.stops_early;
  for (int list = 1; list < kLists; ++list) {
    regular &=
        instruction.lengths[list] == instruction.lengths[0] &&
        instruction.lists[list].address == instruction.lists[list - 1].address + instruction.lengths[0] * kRecordBytes;
  }
  return regular;
}

// The records that a list has yet to give.
struct List {
  const char *next, *end;
};

// Appends the records of one repeat in their order. Returns how many of `merged` are surely in their places.
uint64_t merge_lists(Shuffle& step, List* lists, int count, bool stops_early, uint32_t bytes,
                     std::vector<const char*>& merged) {
  uint64_t certain = UINT64_MAX;
  int32_t ranks[kLists];
  auto peek = [&](int list) {
    bool ended = lists[list].next == lists[list].end;
    ranks[list] = ended ? INT32_MIN : rank_at(lists[list].next, bytes);
    if (!ended && !step.written(lists[list].next, bytes)) certain = std::min<uint64_t>(certain, merged.size());
    return !(ended && stops_early);
  };
  bool goes_on = true;
  for (int list = 0; list < count; ++list) goes_on &= peek(list);  // that an empty list stops it at once is a guess
  while (goes_on) {
    int best = std::max_element(ranks, ranks + count) - ranks;
    if (ranks[best] == INT32_MIN) break;
    merged.push_back(lists[best].next);
    lists[best].next += kRecordBytes;
    goes_on = peek(best);
  }
  return certain;
}

void merge(Core& core, Origin origin, const abi::Merge& instruction) {
  if (!core.has(Pipe::V)) return;
  uint32_t bytes = require_real(core, origin, instruction.type);
  if (instruction.valid_bits != 3 && instruction.valid_bits != 7 && instruction.valid_bits != 15) {
    core.fail("not_a_choice", origin, {{"field", "validBit"}, {"choices", "3, 7 or 15"}});
  }
  core.require_range(origin, "repeatTimes", instruction.repeats, 0, UINT8_MAX);
  int count = __builtin_popcount(instruction.valid_bits);
  uint64_t repeats = instruction.repeats, repeat_bytes = 0;
  for (int list = 0; list < count; ++list) {
    core.require_range(origin, "elementLengths", instruction.lengths[list], 0, 4095);
    repeat_bytes += instruction.lengths[list] * kRecordBytes;
  }
  Result& result = result_register(core, abi::ReadResult::Register::kMerged) = {};
  if (idle(core, origin, "repeatTimes", repeats) || idle(core, origin, "each of elementLengths", repeat_bytes)) return;
  if (repeats > 1 && !can_repeat(instruction)) {
    core.report("merge_cannot_repeat", origin, {{"repeats", repeats}});
    repeats = 1;
  }

  Shuffle step(core, origin);
  Tensor sources[kLists];
  for (int list = 0; list < count; ++list) {
    Spans& spans = core.spans[list];
    spans.clear();
    for (uint64_t repeat = 0; repeat < repeats; ++repeat)
      spans.add(repeat * repeat_bytes, instruction.lengths[list] * kRecordBytes);
    sources[list] = step.read(1, instruction.lists[list], spans, kRecordBytes);
  }

  std::vector<const char*>& merged = core.unit<Scratch>().merged;
  for (uint64_t repeat = 0; repeat < repeats; ++repeat) {
    List lists[kLists];
    for (int list = 0; list < count; ++list) {
      const char* start = sources[list].data + repeat * repeat_bytes;
      lists[list] = {start, start + instruction.lengths[list] * kRecordBytes};
    }
    merged.clear();
    uint64_t certain = merge_lists(step, lists, count, instruction.stops_early, bytes, merged);

    // How much it writes is only known now.
    abi::Operand rest = instruction.destination;
    rest.address += repeat * repeat_bytes;
    Tensor destination = step.write(0, rest, merged.size() * kRecordBytes);
    for (int list = 0; list < count; ++list) step.require_apart(destination, sources[list]);
    char* record = destination.data;
    for (uint64_t place = 0; place < merged.size(); ++place, record += kRecordBytes) {
      step.move(record, merged[place], kRecordBytes);
      if (place >= certain) step.mark(record, kRecordBytes, false);
    }

    result = {0, certain < merged.size() && instruction.stops_early ? origin.with(1) : Origin{}};
    for (int list = 0; list < count; ++list) {
      result.bits |= (instruction.lengths[list] - (lists[list].end - lists[list].next) / kRecordBytes) << 16 * list;
    }
  }
}

// All scores go first, and then all indices.
void extract(Core& core, Origin origin, const abi::Extract& instruction) {
  if (!core.has(Pipe::V)) return;
  uint32_t bytes = require_real(core, origin, instruction.type);
  core.require_range(origin, "repeatTime", instruction.repeats, 0, UINT8_MAX);
  core.unit<MaskRegister>() = {false, 0};  // as GatherMask, which it is made of on a card
  if (idle(core, origin, "repeatTime", instruction.repeats)) return;

  Shuffle step(core, origin);
  uint64_t total = instruction.repeats * kRecordsPerRepeat;
  Tensor records = step.read(2, instruction.records, total * kRecordBytes);
  Tensor scores = step.write(0, instruction.scores, total * bytes);
  Tensor indices = step.write(1, instruction.indices, total * kHalfBytes);
  step.require_apart(scores, records);
  if (indices.data != records.data) step.require_apart(indices, records);
  for (uint64_t record = 0; record < total; ++record) {
    step.move(scores.data + record * bytes, records.data + record * kRecordBytes, bytes);
  }
  for (uint64_t record = 0; record < total; ++record) {
    step.move(indices.data + record * kHalfBytes, records.data + record * kRecordBytes + kHalfBytes, kHalfBytes);
  }
}

const Handler<abi::Sort> sort_handler{sort, Chips::kSplit};
const Handler<abi::Merge> merge_handler{merge, Chips::kSplit};
const Handler<abi::Extract> extract_handler{extract, Chips::kSplit};

}  // namespace
}  // namespace foothill::engine::shuffles
