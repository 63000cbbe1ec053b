#include "session.h"

#include <dlfcn.h>
#include <fcntl.h>
#include <pthread.h>
#include <spawn.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/un.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <cerrno>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <mutex>
#include <string>
#include <vector>

#include "faults.h"
#include "services.h"
#include "wire.h"

namespace foothill::session {
namespace {

struct Session {
  std::mutex mutex;
  std::string path;
  std::vector<int> fds;  // the lifeline, whose closing tells the card of our end, and the channels
  std::atomic<uint64_t> token{0};
  std::atomic<bool> lost{false};
  bool reserved = false;
};

// Never destroyed, since destructors and exit handlers of the program still make calls.
Session& state() {
  static Session* session = [] {
    pthread_atfork([] { state().mutex.lock(); }, [] { state().mutex.unlock(); },
                   [] {  // a child is a new client, and must not keep its parent's connections alive
                     for (int fd : state().fds) close(fd);
                     state().fds.clear();
                     state().token = 0;
                     state().mutex.unlock();
                   });
    return new Session;
  }();
  return *session;
}

// Keeps a descriptor from posing as a standard stream that the program has closed.
int above_stdio(int fd) {
  if (fd < 0 || fd > STDERR_FILENO) return fd;
  int moved = fcntl(fd, F_DUPFD_CLOEXEC, STDERR_FILENO + 1);
  close(fd);
  return moved;
}

int dial(const std::string& path) {
  sockaddr_un address{};
  address.sun_family = AF_UNIX;
  path.copy(address.sun_path, sizeof address.sun_path - 1);
  int fd = above_stdio(socket(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0));
  if (TEMP_FAILURE_RETRY(connect(fd, reinterpret_cast<sockaddr*>(&address), sizeof address)) == 0) return fd;
  close(fd);
  return -1;
}

// Without `foothill run`, a helper in the SDK finds or starts a card, and prints its socket's path.
std::string find_shared_card() {
  Dl_info library;
  int ends[2];
  if (!dladdr(reinterpret_cast<void*>(&find_shared_card), &library) || pipe2(ends, O_CLOEXEC) != 0) return "";
  std::string helper = library.dli_fname;
  helper = helper.substr(0, helper.rfind('/') + 1) + "../bin/foothill-card";
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_adddup2(&actions, ends[1], STDOUT_FILENO);
  char* arguments[] = {helper.data(), nullptr};
  pid_t pid;
  bool started = posix_spawn(&pid, helper.c_str(), &actions, nullptr, arguments, environ) == 0;
  posix_spawn_file_actions_destroy(&actions);
  close(ends[1]);
  char path[sizeof(sockaddr_un::sun_path)];
  ssize_t size = TEMP_FAILURE_RETRY(read(ends[0], path, sizeof path));
  close(ends[0]);
  if (started) TEMP_FAILURE_RETRY(waitpid(pid, nullptr, 0));
  return std::string(path, std::max<ssize_t>(size, 0));
}

// Sends or receives a message with N file descriptors.
template <size_t N, class Message, class Operation>
bool exchange(Message& message, int (&fds)[N], Operation operation) {
  alignas(cmsghdr) char control[CMSG_SPACE(sizeof fds)] = {};
  iovec data{&message, sizeof message};
  msghdr header{nullptr, 0, &data, 1, control, sizeof control, 0};
  cmsghdr* rights = CMSG_FIRSTHDR(&header);
  *rights = {};
  rights->cmsg_len = CMSG_LEN(sizeof fds);
  rights->cmsg_level = SOL_SOCKET;
  rights->cmsg_type = SCM_RIGHTS;
  std::memcpy(CMSG_DATA(rights), fds, sizeof fds);
  if (TEMP_FAILURE_RETRY(operation(&header)) != sizeof message) return false;
  std::memcpy(fds, CMSG_DATA(rights), sizeof fds);
  return true;
}

bool map_memory(const wire::Welcome& welcome, int memory_fd) {
  constexpr int kFixedNoReplace = 0x100000;
  void* reserved = reinterpret_cast<void*>(welcome.reserved_start);
  void* pinned = reinterpret_cast<void*>(welcome.pinned_start);
  int flags = MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE | (state().reserved ? MAP_FIXED : kFixedNoReplace);
  if (mmap(reserved, welcome.reserved_size, PROT_NONE, flags, -1, 0) != reserved) return false;
  state().reserved = true;
  flags = MAP_SHARED | MAP_NORESERVE | MAP_FIXED;
  if (mmap(pinned, welcome.pinned_size, PROT_READ | PROT_WRITE, flags, memory_fd, welcome.pinned_offset) != pinned) {
    return false;
  }
  madvise(reserved, welcome.reserved_size, MADV_DONTDUMP);
  return true;
}

bool greet(int fd, wire::Welcome& welcome, int& memory_fd) {
  int null = above_stdio(open("/dev/null", O_RDWR | O_CLOEXEC));
  int self = above_stdio(open("/proc/self/mem", O_RDWR | O_CLOEXEC));
  int ours[] = {self >= 0 ? self : null, fcntl(STDERR_FILENO, F_GETFD) >= 0 ? STDERR_FILENO : null};
  int theirs[] = {-1};
  wire::Hello hello{wire::kVersion, 0, 0, {}};
  list_services(hello.services);
  bool greeted = exchange(hello, ours, [=](msghdr* header) { return sendmsg(fd, header, MSG_NOSIGNAL); }) &&
                 exchange(welcome, theirs, [=](msghdr* header) { return recvmsg(fd, header, MSG_CMSG_CLOEXEC); });
  close(self);
  close(null);
  memory_fd = theirs[0];
  return greeted;
}

bool join_at(const std::string& path) {
  int fd = dial(path), memory_fd = -1;
  wire::Welcome welcome;
  if (fd < 0 || !greet(fd, welcome, memory_fd)) {
    close(fd);
    return false;
  }
  bool mapped = map_memory(welcome, memory_fd);
  if (!mapped) std::perror("foothill: cannot reserve the addresses of device memory");
  close(memory_fd);
  if (!mapped) {
    close(fd);
    return false;
  }
  faults::watch(welcome.reserved_start, welcome.reserved_size);
  prctl(PR_SET_PTRACER, welcome.card_pid);  // lets the card copy from us where Yama restricts that
  state().path = path;
  state().fds.push_back(fd);
  state().token = welcome.token;
  return true;
}

bool join() {
  const char* given = std::getenv("FOOTHILL_CARD");
  if (given != nullptr && *given != '\0') return join_at(given);
  for (int attempt = 0; attempt < 3; ++attempt) {  // a shared card may be ending just as we come
    std::string path = find_shared_card();
    if (path.empty()) break;
    if (join_at(path)) return true;
  }
  return false;
}

}  // namespace

int open_channel() {
  std::lock_guard<std::mutex> lock(state().mutex);
  if (state().lost || (!joined() && !join())) return -1;
  int fd = dial(state().path);
  wire::Hello hello{wire::kVersion, static_cast<uint32_t>(syscall(SYS_gettid)), state().token, {}};
  if (fd < 0 || TEMP_FAILURE_RETRY(send(fd, &hello, sizeof hello, MSG_NOSIGNAL)) != sizeof hello) {
    close(fd);
    return -1;
  }
  state().fds.push_back(fd);
  return fd;
}

void close_channel(int fd) {
  std::lock_guard<std::mutex> lock(state().mutex);
  std::vector<int>& fds = state().fds;
  fds.erase(std::remove(fds.begin(), fds.end(), fd), fds.end());
  close(fd);
}

bool joined() { return state().token != 0; }

void report_loss() {
  if (!state().lost.exchange(true)) std::fputs("foothill: the card cannot be reached; calls return 507899\n", stderr);
}

}  // namespace foothill::session
