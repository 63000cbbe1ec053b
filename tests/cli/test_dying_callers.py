"""A process may die while another of its threads, such as a watchdog, is in the middle of a call."""

PROGRAM = """
#include <sys/wait.h>
#include <unistd.h>
#include <thread>
#include "acl/acl.h"
int main() {
  for (int round = 0; round < 20; ++round) {
    if (fork() == 0) {
      uint32_t count;
      aclrtGetDeviceCount(&count);
      for (int thread = 0; thread < 4; ++thread) std::thread([&] { for (;;) aclrtGetDeviceCount(&count); }).detach();
      usleep(20000);
      _exit(0);
    }
    wait(nullptr);
  }
}
"""


def test_its_pointers_are_not_reported_as_bad(run, tmp_path):
    (tmp_path / "dying.cpp").write_text(PROGRAM)
    done = run("dying.cpp")
    assert (done.status, done.stderr) == (0, "")
