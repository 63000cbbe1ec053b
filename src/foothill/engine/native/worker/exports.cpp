// The engine as engine/worker.py sees it.
#include <algorithm>
#include <deque>
#include <stdexcept>
#include <tuple>

#include "profile/log.h"
#include "worker/crew.h"

namespace foothill::engine {
namespace {

struct Bytes {
  const void* data;
  uint64_t size;
};

// Valid until the next launch.
struct Outcome {
  Bytes summary;  // JSON
  Bytes output;
  Bytes touched[kUseCount];  // ranges of global memory
  Bytes log;                 // if it was asked for
};

Chip chip;
DeviceMemory memory;
std::map<std::string, LoadedImage> images;
std::deque<Core> cores;

// The cores of one kind, for a launch that has `groups` blocks in flight at a time. It finds the `kernel`'s entry.
void assign(std::vector<Core*>& crew, Launch& launch, const char* path, abi::Kernel& kernel, bool on_cube,
            int64_t groups) {
  const LoadedImage& image = images.try_emplace(path, path).first->second;
  auto found = std::find_if(image.exports().kernels_begin, image.exports().kernels_end, [&](const abi::Kernel* each) {
    return std::strcmp(each->signature, kernel.signature) == 0;
  });
  if (found == image.exports().kernels_end) throw std::runtime_error("the kernel is not in its image");
  kernel.entry = (*found)->entry;
  int64_t per_block = on_cube ? kernel.cube_cores : kernel.vector_cores;
  for (int64_t index = 0; index < groups * per_block; ++index) {
    if (crew.size() == cores.size()) cores.emplace_back(chip);
    uint32_t number = crew.size();
    crew.push_back(&cores[number]);
    crew.back()->assign(launch, {&image, &kernel, on_cube, index / per_block, groups, index % per_block, number});
  }
}

// After a fault, the logs end wherever each core happened to be.
void judge_cores(const std::vector<Core*>& crew, const Launch& launch) {
  for (Core* core : crew) core->traffic.finish();
  if (launch.faulted) return;
  if (crew.size() > 1) find_core_races(crew);
  find_unpaired_cross_flags(launch.meeting.flags);
}

std::string summary_of(const std::vector<Core*>& crew) {
  std::string problems, stopped;
  bool crashed = false;
  for (const Core* core : crew) {
    core->problems.write(problems, core->assignment().image->base(), core->on_cube());
    crashed |= core->crashed;
    if (core->faulted) stopped += (stopped.empty() ? "" : ",") + core->describe_stop();
  }
  if (!problems.empty()) problems.pop_back();
  return "{\"problems\":[" + problems + "],\"stopped\":[" + stopped + "],\"crashed\":" + std::to_string(crashed) + '}';
}

std::string output_of(const std::vector<Core*>& crew) {
  std::map<std::pair<bool, int64_t>, const std::string*> by_block;
  for (const Core* core : crew) {
    for (const auto& [block, text] : core->output) by_block[{!core->on_cube(), block}] = &text;
  }
  std::string output;
  for (const auto& entry : by_block) output += *entry.second;
  return output;
}

std::vector<Range> touched_by(const std::vector<Core*>& crew, Use use) {
  RangeMap<bool> all;
  for (const Core* core : crew)
    core->touched[use].for_each(kEverything, [&](Range range, bool) { all.assign(range, true); });
  std::vector<Range> ranges;
  all.for_each(kEverything, [&](Range range, bool) { ranges.push_back(range); });
  return ranges;
}

}  // namespace

#pragma GCC visibility push(default)
extern "C" {

void foothill_configure(const Chip* description, uint64_t memory_base, uint8_t* written_bits) {
  chip = *description;
  memory.written = {memory_base, written_bits, true};
}

// A capacity of 0 removes the allocation.
void foothill_set_allocation(uint64_t address, uint64_t size, uint64_t capacity, uint64_t owner, uint64_t writable) {
  memory.allocations[address] = {{address, address + size}, {address, address + capacity}, owner, writable != 0};
  if (capacity == 0) memory.allocations.erase(address);
}

// An image's path is null if the kernel has no cores of that kind.
const Outcome* foothill_launch(const char* cube_image, const char* vector_image, const char* signature,
                               const Shape* shape, const char* arguments, uint64_t argument_bytes, uint64_t owner,
                               uint64_t block_count, uint64_t groups, uint64_t automatic_sync, uint64_t tiling_key,
                               uint32_t cube_cores, uint32_t vector_cores, uint64_t limit_microseconds,
                               uint64_t records, uint64_t thread_count) {
  static std::string summary, output, log;
  static std::vector<Range> touched[kUseCount];
  static Outcome outcome;
  Launch launch{memory,     owner, {arguments, argument_bytes}, static_cast<int64_t>(block_count), automatic_sync != 0,
                tiling_key, *shape};
  // A tiling key may change a kernel's cores, so the image's own figures do not count.
  abi::Kernel on_cube{signature, nullptr, cube_cores, vector_cores, 0, nullptr}, on_vector = on_cube;
  std::vector<Core*> crew;
  try {
    if (cube_image != nullptr) assign(crew, launch, cube_image, on_cube, true, groups);
    if (vector_image != nullptr) assign(crew, launch, vector_image, on_vector, false, groups);
  } catch (const std::exception& error) {
    summary = error.what();
    outcome = {{nullptr, 0}, {summary.data(), summary.size()}, {}, {}};  // no summary, and the reason as output
    return &outcome;
  }
  launch.meeting.open(crew.size());
  if (records) start_recording(crew);
  run_cores(crew, thread_count, limit_microseconds);
  judge_cores(crew, launch);
  summary = summary_of(crew), output = output_of(crew);
  std::string(records ? take_log(crew) : "").swap(log);  // which lets go of the last one
  outcome = {{summary.data(), summary.size()}, {output.data(), output.size()}, {}, {log.data(), log.size()}};
  for (Use use : {kRead, kWritten, kPolled}) {
    touched[use] = touched_by(crew, use);
    outcome.touched[use] = {touched[use].data(), touched[use].size() * sizeof(Range)};
  }
  return &outcome;
}
}
#pragma GCC visibility pop

}  // namespace foothill::engine
