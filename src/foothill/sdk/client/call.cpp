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

#include "lingering.h"
#include "posts.h"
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
  uint64_t batches_seen = 0;
  Lingerer lingerer;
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

// A framework makes several descriptors for each operator. Their places only label a later finding, so less will do.
enum class Place { kWhole, kNearest };
constexpr size_t kNearestFrames = 4;

template <size_t kLimit>
_Unwind_Reason_Code add_frame(_Unwind_Context* context, void* into) {
  auto& request = *static_cast<wire::Request*>(into);
  int interrupted = 0;  // by a fault; the card expects return addresses, which lie past their instruction
  uint64_t address = _Unwind_GetIPInfo(context, &interrupted);
  if (address == 0) return _URC_END_OF_STACK;
  request.data[request.word_count + request.frame_count++] = address + (interrupted != 0);
  return request.frame_count < kLimit ? _URC_NO_REASON : _URC_END_OF_STACK;
}

const char* keep(Channel& channel, Result result, std::string text) {
  if (result == Result::kThreadText) return (channel.text = std::move(text)).c_str();
  static std::mutex mutex;
  static auto* texts = new std::set<std::string>;
  std::lock_guard<std::mutex> lock(mutex);
  return texts->insert(std::move(text)).first->c_str();
}

bool send_request(const Channel& channel, const wire::Request& request, size_t size) {
  return TEMP_FAILURE_RETRY(send(channel.fd, &request, size, MSG_NOSIGNAL)) >= 0;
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
  return send_request(channel, {wire::kReturned, 1, 0, {result}}, offsetof(wire::Request, data) + sizeof result);
}

// False if the card is gone.
bool converse(Channel& channel, const wire::Request& request, size_t size, Result result, uint64_t& value) {
  wire::Reply& reply = channel.reply;
  for (bool connected = send_request(channel, request, size); connected;) {
    channel.lingerer.linger(channel.fd);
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

// A call with its place. For as long as it lasts, the thread cannot be cancelled, and its errno is put back afterwards.
class Call {
 public:
  [[gnu::always_inline]] Call(uint32_t function, std::initializer_list<uint64_t> words, Place place) {
    pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &cancel_state_);
    request_.function = function;
    request_.word_count = words.size();
    request_.frame_count = 0;
    std::copy(words.begin(), words.end(), request_.data);
    char script[wire::kMaxScriptBytes];
    size_t length = script::describe_caller(function == wire::kFault, place == Place::kNearest, script, sizeof script);
    bool few = place == Place::kNearest && length != 0;
    _Unwind_Backtrace(few ? add_frame<kNearestFrames> : add_frame<wire::kMaxFrames>, &request_);
    char* end = reinterpret_cast<char*>(request_.data + request_.word_count + request_.frame_count);
    size_ = std::copy_n(script, length, end) - reinterpret_cast<char*>(&request_);
  }

  ~Call() {
    pthread_setcancelstate(cancel_state_, nullptr);
    errno = errno_;
  }

  uint64_t make(Result result) {
    // A signal handler that interrupts a call makes its own calls as a thread of its own.
    std::unique_ptr<Channel> spare(thread_channel().busy ? new Channel : nullptr);
    Channel& channel = spare ? *spare : thread_channel();
    uint64_t value = result == Result::kStatus ? kCardIsGone : 0;
    channel.busy = true;
    if (!spare && request_.function != wire::kFault) posts::flush(channel.fd, channel.batches_seen);
    if (!converse(channel, request_, size_, result, value) && request_.function > wire::kPosted) session::report_loss();
    channel.busy = false;
    return value;
  }

  // What `add` gives for the request, or 0 within a signal handler that has interrupted a call.
  template <class Add>
  uint64_t post(Add add) {
    Channel& channel = thread_channel();
    if (channel.busy) return 0;
    channel.busy = true;
    uint64_t result = add(request_, size_);
    channel.busy = false;
    return result;
  }

 private:
  const int errno_ = errno;
  int cancel_state_;
  wire::Request request_;
  size_t size_;
};

}  // namespace

uint64_t call(uint32_t function, Result result, std::initializer_list<uint64_t> words) noexcept {
  return Call(function, words, Place::kWhole).make(result);
}

uint64_t create(uint32_t function, uint32_t destroyer, std::initializer_list<uint64_t> words,
                std::initializer_list<Array> arrays) noexcept {
  Call creation(function, words, Place::kNearest);
  auto add = [&](const wire::Request& request, size_t size) {
    return posts::add_creation(request, size, destroyer, arrays);
  };
  if (uint64_t handle = creation.post(add)) return handle;
  if (!thread_channel().busy && posts::needs_handles()) posts::take_handles(call(wire::kHandles, Result::kValue, {}));
  return creation.make(Result::kValue);
}

uint64_t destroy(uint32_t function, uint64_t handle) noexcept {
  Call destruction(function, {handle}, Place::kNearest);
  return destruction.post(posts::add_destruction) ? 0 : destruction.make(Result::kStatus);
}

}  // namespace foothill
