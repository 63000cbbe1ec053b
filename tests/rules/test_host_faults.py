"""Faults that end the program, as they do beside a card, and so have no place among the cases."""

import signal

import pytest
from support import line_of

PROGRAM = """#include "acl/acl.h"
int main() {{
  void* memory;
  aclrtSetDevice(0);
  {allocate};
  *static_cast<volatile int*>(memory) = 1;
  __builtin_puts("survived");
}}
"""


@pytest.mark.parametrize(
    ("allocate", "rule", "status"),
    [
        ("aclrtMalloc(&memory, 4, ACL_MEM_MALLOC_HUGE_FIRST)", "host-device-access", 66),
        ("aclrtCreateStream(&memory)", "invalid-handle", 66),
        ("aclrtMallocHost(&memory, 4)", None, 0),
        ("memory = nullptr", None, -signal.SIGSEGV),
    ],
)
def test_a_store_by_the_host(run, tmp_path, allocate, rule, status):
    (tmp_path / "store.cpp").write_text(PROGRAM.format(allocate=allocate))
    done = run("store.cpp")
    assert [(each["ruleId"], line_of(each["locations"][0])) for each in done.results] == [(rule, 6)] * bool(rule)
    assert (done.status, done.stdout) == (status, "survived\n" * (status == 0))
