#include "posts.h"

#include <pthread.h>
#include <sys/socket.h>
#include <sys/uio.h>
#include <unistd.h>

#include <cerrno>
#include <cstring>
#include <mutex>
#include <vector>

namespace foothill::posts {
namespace {

constexpr uint64_t kMaxItems = 64;  // of an array, so that the card takes it

struct Batch {
  uint32_t function = wire::kPosted;
  uint16_t word_count = 1, frame_count = 0;
  uint64_t number = 0;
  char posts[wire::kMaxMessageBytes - 16];
};

struct State {
  Batch batch;
  size_t size = 0;
  uint64_t first_handle = 0;
  std::vector<uint32_t> destroyers;  // for each handle so far: the function that ends it, or 0 if it may be stale
  size_t trusted_from = 0;
};

std::mutex mutex;

// Never destroyed, since destructors and exit handlers of the program still make calls.
State& state() {
  static State* kept = [] {
    pthread_atfork([] { mutex.lock(); }, [] { mutex.unlock(); }, [] { state() = {}, mutex.unlock(); });
    return new State;
  }();
  return *kept;
}

// The copies go through the kernel, so that a bad pointer gets its finding instead of a crash.
bool append(const wire::Request& request, size_t size, uint64_t handle, std::initializer_list<Array> arrays) {
  State& all = state();
  wire::Post post{handle, static_cast<uint16_t>(size), {}};
  iovec originals[wire::kMaxArrays], copy{all.batch.posts + all.size + sizeof post + size, 0};
  size_t count = 0;
  for (const Array& array : arrays) {
    if (array.count > kMaxItems || array.item_bytes == 0) return false;
    originals[count] = {const_cast<void*>(array.items), array.count * array.item_bytes};
    copy.iov_len += post.array_bytes[count++] = array.count * array.item_bytes;
  }
  size_t end = all.size + sizeof post + size + copy.iov_len;
  if (end > sizeof all.batch.posts) return false;
  if (copy.iov_len && process_vm_readv(getpid(), &copy, 1, originals, count, 0) != ssize_t(copy.iov_len)) return false;
  std::memcpy(all.batch.posts + all.size, &post, sizeof post);
  std::memcpy(all.batch.posts + all.size + sizeof post, &request, size);
  all.size = end;
  return true;
}

bool has_handle() { return state().first_handle != 0 && state().destroyers.size() < wire::kHandlesInBlock; }

}  // namespace

bool needs_handles() {
  state();
  std::lock_guard<std::mutex> lock(mutex);
  return !has_handle();
}

void take_handles(uint64_t first) {
  std::lock_guard<std::mutex> lock(mutex);
  state().first_handle = first;
  state().destroyers.clear();
  state().trusted_from = 0;
}

uint64_t add_creation(const wire::Request& request, size_t size, uint32_t destroyer,
                      std::initializer_list<Array> arrays) {
  State& all = state();
  std::lock_guard<std::mutex> lock(mutex);
  uint64_t handle = all.first_handle + all.destroyers.size() * wire::kHandleStep;
  if (!has_handle() || !append(request, size, handle, arrays)) return 0;
  all.destroyers.push_back(destroyer);
  return handle;
}

bool add_destruction(const wire::Request& request, size_t size) {
  State& all = state();
  std::lock_guard<std::mutex> lock(mutex);
  uint64_t offset = request.data[0] - all.first_handle, index = offset / wire::kHandleStep;
  bool ours = offset % wire::kHandleStep == 0 && all.trusted_from <= index && index < all.destroyers.size();
  if (!ours || all.destroyers[index] != request.function) return false;
  all.destroyers[index] = 0;
  return append(request, size, 0, {});
}

void flush(int fd, uint64_t& seen) {
  State& all = state();
  std::lock_guard<std::mutex> lock(mutex);
  if (all.size == 0 && seen == all.batch.number) return;  // else even an empty batch waits for those of other threads
  TEMP_FAILURE_RETRY(send(fd, &all.batch, offsetof(Batch, posts) + all.size, MSG_NOSIGNAL));
  seen = ++all.batch.number;
  all.size = 0;
}

}  // namespace foothill::posts

void foothill::distrust_handles() noexcept {
  posts::State& all = posts::state();
  std::lock_guard<std::mutex> lock(posts::mutex);
  all.trusted_from = all.destroyers.size();
}
