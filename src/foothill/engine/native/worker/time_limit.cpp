#include "worker/time_limit.h"

#include <unwind.h>

namespace foothill::engine {
namespace {

constexpr size_t kMaxFrames = 32;

struct Trace {
  const LoadedImage& image;
  std::vector<uint64_t> frames;  // return addresses within the image, innermost first
};

_Unwind_Reason_Code add_frame(_Unwind_Context* context, void* into) {
  Trace& trace = *static_cast<Trace*>(into);
  int interrupted = 0;
  uint64_t address = _Unwind_GetIPInfo(context, &interrupted);
  if (trace.image.holds({address, address + 1}, false)) trace.frames.push_back(address + (interrupted != 0));
  return trace.frames.size() < kMaxFrames ? _URC_NO_REASON : _URC_END_OF_STACK;
}

// The innermost frames may be the SDK's, so the card gets them all. Returns the innermost.
const void* report_place(Core& core, bool running) {
  Trace trace{*core.assignment().image, {}};
  _Unwind_Backtrace(add_frame, &trace);
  std::string frames;
  for (uint64_t address : trace.frames) frames += std::to_string(address - trace.image.base()) + ' ';
  trace.frames.resize(2);
  Origin inner{reinterpret_cast<const void*>(trace.frames[0])}, outer{reinterpret_cast<const void*>(trace.frames[1])};
  core.report("time_out", inner, {{"frames", frames.c_str()}, {"running", running}}, outer);
  return inner.pc;
}

}  // namespace

TimeLimit::TimeLimit(const std::vector<Core*>& crew, uint64_t microseconds) : crew_(crew) {
  if (microseconds == 0) return;
  watch_ = std::thread([this, microseconds, finished = finished_.get_future()] {
    if (finished.wait_for(std::chrono::microseconds(microseconds)) == std::future_status::ready) return;
    expired_ = true;
    allow_execution(false);
  });
}

TimeLimit::~TimeLimit() {
  if (!watch_.joinable()) return;
  finished_.set_value();
  watch_.join();
  if (expired_.exchange(false)) allow_execution(true);
}

// The cube cores come first in a crew, and the vector cores last.
void TimeLimit::allow_execution(bool allowed) const {
  for (const Core* core : {crew_.front(), crew_.back()}) core->assignment().image->allow_execution(allowed);
}

void TimeLimit::stop(Core& core, bool running) { core.stop(report_place(core, running)); }

}  // namespace foothill::engine
