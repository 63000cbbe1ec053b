// One call to the card: the arguments and the call stack go out, and a result comes back.
#include <pthread.h>
#include <sys/socket.h>
#include <unistd.h>
#include <unwind.h>

#include <algorithm>
#include <cerrno>
#include <cstdio>
#include <memory>
#include <mutex>
#include <set>
#include <string>

#include "script.h"
#include "session.h"
#include "stub.h"
#include "wire.h"

namespace foothill {
namespace {

constexpr uint64_t kCardIsGone = 507899;

// The card keeps a thread's state, such as its current context, with the thread's channel.
struct Channel {
  ~Channel() {
    if (fd >= 0 && owner == getpid()) session::close_channel(fd);
  }

  const pid_t owner = getpid();
  const int fd = session::open_channel();
  bool busy = false;
  std::string text;
  wire::Reply reply;
};

// A pthread key, since thread_local objects would be destroyed before the program's last calls.
pthread_key_t channel_key() {
  static const pthread_key_t key = [] {
    pthread_key_t created;
    pthread_key_create(&created, [](void* channel) { delete static_cast<Channel*>(channel); });
    pthread_atfork(nullptr, nullptr, [] { pthread_setspecific(channel_key(), nullptr); });
    return created;
  }();
  return key;
}

Channel& thread_channel() {
  auto* channel = static_cast<Channel*>(pthread_getspecific(channel_key()));
  if (channel == nullptr) pthread_setspecific(channel_key(), channel = new Channel);
  return *channel;
}

_Unwind_Reason_Code add_frame(_Unwind_Context* context, void* into) {
  auto& request = *static_cast<wire::Request*>(into);
  int interrupted = 0;  // by a fault; the card expects return addresses, which lie past their instruction
  uint64_t address = _Unwind_GetIPInfo(context, &interrupted);
  if (address == 0) return _URC_END_OF_STACK;
  request.data[request.word_count + request.frame_count++] = address + (interrupted != 0);
  return request.frame_count < wire::kMaxFrames ? _URC_NO_REASON : _URC_END_OF_STACK;
}

const char* keep(Channel& channel, Result result, std::string text) {
  if (result == Result::kThreadText) return (channel.text = std::move(text)).c_str();
  static std::mutex mutex;
  static auto* texts = new std::set<std::string>;
  std::lock_guard<std::mutex> lock(mutex);
  return texts->insert(std::move(text)).first->c_str();
}

bool send_request(const Channel& channel, const wire::Request& request, size_t text_size = 0) {
  size_t size = offsetof(wire::Request, data) + sizeof(uint64_t) * (request.word_count + request.frame_count);
  return TEMP_FAILURE_RETRY(send(channel.fd, &request, size + text_size, MSG_NOSIGNAL)) >= 0;
}

// The function may make calls of its own, which nest within the current one.
bool invoke(Channel& channel) {
  auto function =
      from_word<uint64_t (*)(uint64_t, uint64_t, uint64_t, uint64_t, uint64_t, uint64_t)>(channel.reply.value);
  uint64_t words[6];
  std::memcpy(words, channel.reply.text, sizeof words);
  channel.busy = false;
  uint64_t result = function(words[0], words[1], words[2], words[3], words[4], words[5]);
  channel.busy = true;
  return send_request(channel, {wire::kReturned, 1, 0, {result}});
}

// False if the card is gone.
bool converse(Channel& channel, const wire::Request& request, size_t script_size, Result result, uint64_t& value) {
  wire::Reply& reply = channel.reply;
  for (bool connected = send_request(channel, request, script_size); connected;) {
    ssize_t text_size = TEMP_FAILURE_RETRY(recv(channel.fd, &reply, sizeof reply, 0)) - offsetof(wire::Reply, text);
    if (text_size < 0) break;
    switch (reply.kind) {
      case wire::Kind::kPrint: std::fwrite(reply.text, 1, text_size, stdout); break;
      case wire::Kind::kInvoke: connected = invoke(channel); break;
      case wire::Kind::kText: value = word(keep(channel, result, std::string(reply.text, text_size))); return true;
      case wire::Kind::kValue: value = reply.value; return true;
    }
  }
  return false;
}

// Runs after the program's own exit handlers and destructors, but before stdio is flushed.
__attribute__((destructor)) void announce_exit() {
  if (session::joined() && !thread_channel().busy) call(wire::kExit, Result::kValue, {});
}

}  // namespace

uint64_t call(uint32_t function, Result result, std::initializer_list<uint64_t> words) noexcept {
  int saved_errno = errno, cancel_state;
  pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &cancel_state);
  wire::Request request{function, static_cast<uint16_t>(words.size()), 0, {}};
  std::copy(words.begin(), words.end(), request.data);
  _Unwind_Backtrace(add_frame, &request);
  char* script = reinterpret_cast<char*>(request.data + request.word_count + request.frame_count);
  size_t script_size = script::describe_caller(function == wire::kFault, script, wire::kMaxScriptBytes);

  // A signal handler that interrupts a call makes its own calls as a thread of its own.
  std::unique_ptr<Channel> spare(thread_channel().busy ? new Channel : nullptr);
  Channel& channel = spare ? *spare : thread_channel();
  uint64_t value = result == Result::kStatus ? kCardIsGone : 0;
  channel.busy = true;
  if (!converse(channel, request, script_size, result, value) && function > wire::kFault) session::report_loss();
  channel.busy = false;

  pthread_setcancelstate(cancel_state, nullptr);
  errno = saved_errno;
  return value;
}

}  // namespace foothill
