// Counts the messages that a process waits for. Foothill's client gets each answer of the card with one recv.
#include <dlfcn.h>
#include <sys/socket.h>

extern "C" {

long received_messages = 0;

ssize_t recv(int socket, void* buffer, size_t size, int flags) {
  static const auto next = reinterpret_cast<decltype(&recv)>(dlsym(RTLD_NEXT, "recv"));
  ssize_t received = next(socket, buffer, size, flags);
  if (received >= 0) __atomic_fetch_add(&received_messages, 1, __ATOMIC_RELAXED);
  return received;
}
}
