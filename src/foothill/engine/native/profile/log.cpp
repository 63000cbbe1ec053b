#include "profile/log.h"

namespace foothill::engine {
namespace {

using Link = Recorder::Link;

constexpr size_t kMaxEntries = 1 << 22;  // of a launch

template <class T>
void append(std::string& log, const std::vector<T>& items) {
  log.append(reinterpret_cast<const char*>(items.data()), items.size() * sizeof(T));
}

std::string listed(std::string items) { return '[' + items.substr(0, items.size() - 1) + ']'; }

class Log {
 public:
  explicit Log(const std::vector<Core*>& crew) : crew_(crew) {
    for (const Core* core : crew) firsts_.push_back(firsts_.back() + core->recorder->entries.size());
    for (const Core* core : crew) add(*core, *core->recorder, firsts_[core->assignment().number]);
  }

  std::string text() const {
    std::string log =
        "{\"cores\":" + listed(cores_) + ",\"calls\":" + listed(calls_) + ",\"buffers\":" + listed(buffers_);
    log += ',' + fields({{"waits", waits_.size()}, {"races", races_.size()}, {"touches", touches_.size()}}) + "}\n";
    for (const Core* core : crew_) append(log, core->recorder->entries);
    append(log, waits_), append(log, races_), append(log, touches_);
    return log;
  }

 private:
  void add(const Core& core, Recorder& recorder, uint32_t first) {
    std::string reach;
    for (uint64_t bytes : recorder.reach) reach += std::to_string(bytes) + ',';
    cores_ += "{\"reach\":" + listed(reach) + ',' +
              fields({{"on_cube", core.on_cube()},
                      {"entries", recorder.entries.size()},
                      {"cut_short", recorder.cut_short},
                      {"ran_threads", recorder.ran_threads}}) +
              "},";
    std::vector<uint32_t> numbers;
    for (Origin origin : recorder.calls) numbers.push_back(number_of(core, origin));
    for (Recorder::Entry& entry : recorder.entries) entry.call = numbers[entry.call];
    for (Link wait : recorder.waits) waits_.push_back({first + wait.earlier, first + wait.later});
    for (Recorder::Touch touch : recorder.touches) touch.entry += first, touches_.push_back(touch);
    for (const auto& race : recorder.races) {
      Link link{find(race.second.first), find(race.second.second)};
      if (link.earlier != Recorder::kNone && link.later != Recorder::kNone) races_.push_back(link);
    }
    for (const Recorder::Place& buffer : recorder.buffers) {
      std::string text = fields({{"memory", buffer.memory},
                                 {"start", buffer.range.start},
                                 {"end", buffer.range.end},
                                 {"call", number_of(core, buffer.origin)},
                                 {"name", buffer.name}});
      if (known_buffers_.insert(text).second) buffers_ += '{' + text + "},";
    }
    link_cores(core.assignment().number, recorder, first);
  }

  void link_cores(uint32_t own, const Recorder& recorder, uint32_t first) {
    std::vector<Ordering::Clock> linked(recorder.heard.empty() ? 0 : crew_.size());
    for (const auto& [entry, knowledge] : recorder.heard) {
      for (uint32_t other = 0; other < crew_.size(); ++other) {
        Ordering::Clock clock = knowledge.about(other);
        for (int pipe = static_cast<int>(Pipe::S) + 1; pipe < kPipeCount && other != own; ++pipe) {
          if (clock[pipe] <= linked[other][pipe]) continue;
          uint32_t earlier = find({other, static_cast<Pipe>(pipe), linked[other][pipe] = clock[pipe]});
          if (earlier != Recorder::kNone) waits_.push_back({earlier, first + entry});
        }
      }
    }
  }

  uint32_t find(Recorder::Moment moment) const {
    uint32_t entry = crew_[moment.core]->recorder->entry_at(moment.pipe, moment.time);
    return entry == Recorder::kNone ? entry : firsts_[moment.core] + entry;
  }

  uint32_t number_of(const Core& core, Origin origin) {
    std::string text = "{\"origin\":" + object(origin.with(-1), core.assignment().image->base()) + ',' +
                       fields({{"on_cube", core.on_cube()}}) + "},";
    auto [known, is_new] = call_numbers_.try_emplace(text, call_numbers_.size());
    if (is_new) calls_ += text;
    return known->second;
  }

  const std::vector<Core*>& crew_;
  std::vector<uint32_t> firsts_{0};
  std::string cores_, calls_, buffers_;
  std::map<std::string, uint32_t> call_numbers_;
  std::set<std::string> known_buffers_;
  std::vector<Link> waits_, races_;
  std::vector<Recorder::Touch> touches_;
};

}  // namespace

void start_recording(const std::vector<Core*>& crew) {
  for (size_t index = 0; index < crew.size(); ++index) {
    bool first_of_its_kind = index == 0 || crew[index]->on_cube() != crew[index - 1]->on_cube();
    crew[index]->recorder = std::make_unique<Recorder>(*crew[index], kMaxEntries / crew.size(), first_of_its_kind);
  }
}

std::string take_log(const std::vector<Core*>& crew) {
  std::string log = Log(crew).text();
  for (Core* core : crew) core->recorder.reset();
  return log;
}

}  // namespace foothill::engine
