"""Random programs of streams and events, against an oracle that knows every edge between their steps.

The oracle keeps for each step the set of all steps that precede it, and compares accesses byte by byte.
"""

import random

from support import line_of

PROGRAMS, STEPS, STREAMS, EVENTS, BYTES = 80, 30, 3, 2, 128
HOST = STREAMS
KINDS = {"record": 6, "wait": 6, "sync": 1, "sync event": 1, "set": 3, "copy": 3, "get": 1, "put": 1}
PROLOGUE = f"""#include "acl/acl.h"
aclrtStream s[{STREAMS}]; aclrtEvent e[{EVENTS}]; char *m, host[{BYTES}];
void begin() {{
  for (auto& each : s) aclrtCreateStream(&each);
  for (auto& each : e) aclrtCreateEventExWithFlag(&each, ACL_EVENT_SYNC);
  aclrtMalloc((void**)&m, {BYTES}, ACL_MEM_MALLOC_HUGE_FIRST);
  aclrtMemset(m, {BYTES}, 0, {BYTES});
}}
int main() {{ aclrtSetDevice(0);""".splitlines()


def write_program(rng, lines):
    """Appends one line for each step. Returns the pairs of lines that conflict, and whether each is ordered."""
    past = [set() for _ in range(STREAMS + 1)]  # the lines that precede each stream's next step, and the host's
    recorded, accesses, conflicts = {}, {}, {}
    lines.append("begin();")
    for kind in rng.choices(list(KINDS), list(KINDS.values()), k=STEPS):
        who, event, size = rng.randrange(STREAMS), rng.randrange(EVENTS), rng.randint(1, BYTES // 4)
        source, target = rng.sample([rng.randint(0, BYTES // 2 - size), rng.randint(BYTES // 2, BYTES - size)], 2)
        reads = set(range(source, source + size) if kind in ("copy", "get") else ())
        writes = set(range(target, target + size) if kind in ("copy", "set", "put") else ())
        calls = {
            "record": f"RecordEvent(e[{event}], s[{who}])",
            "wait": f"StreamWaitEvent(s[{who}], e[{event}])",
            "sync": f"SynchronizeStream(s[{who}])",
            "sync event": f"SynchronizeEvent(e[{event}])",
            "set": f"MemsetAsync(m + {target}, {size}, 1, {size}, s[{who}])",
            "copy": f"MemcpyAsync(m + {target}, {size}, m + {source}, {size}, ACL_MEMCPY_DEVICE_TO_DEVICE, s[{who}])",
            "get": f"Memcpy(host, {size}, m + {source}, {size}, ACL_MEMCPY_DEVICE_TO_HOST)",
            "put": f"Memcpy(m + {target}, {size}, host, {size}, ACL_MEMCPY_HOST_TO_DEVICE)",
        }
        lines.append(f"aclrt{calls[kind]};")
        line, mine = len(lines), past[HOST if kind in ("get", "put", "sync", "sync event") else who]
        mine |= past[HOST] | {line}
        if kind == "record":
            recorded[event] = set(mine)
        elif kind == "sync":
            mine |= past[who]
        elif kind in ("wait", "sync event"):
            mine |= recorded.get(event, set())
        for other, (other_reads, other_writes) in accesses.items():
            if writes & (other_reads | other_writes) or reads & other_writes:
                conflicts[other, line] = other in mine
        accesses[line] = reads, writes
    lines.append("aclrtSynchronizeDevice();")
    return conflicts


def test_no_race_is_missed_and_none_is_false(run, tmp_path):
    lines, conflicts = list(PROLOGUE), {}
    for seed in range(PROGRAMS):
        conflicts |= write_program(random.Random(seed), lines)
    (tmp_path / "random.cpp").write_text("\n".join([*lines, "}"]))
    races = {pair for pair, ordered in conflicts.items() if not ordered}
    assert min(len(races), len(conflicts) - len(races)) > 150

    done = run("random.cpp")
    assert set(done.rules) == {"stream-race"}
    found = {(line_of(each["relatedLocations"][0]), line_of(each["locations"][0])) for each in done.results}
    assert found <= races
    # Of several earlier accesses by one stream to the same bytes, only the last one is named.
    assert {second for _, second in found} == {second for _, second in races}
