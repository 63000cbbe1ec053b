"""Random programs of streams and events, against an oracle that knows every edge between their steps.

The oracle keeps for each step the set of all steps that precede it, and compares accesses byte by byte.
"""

import random

from support import line_of

PROGRAMS, STEPS, STREAMS, EVENTS, BYTES = 80, 30, 3, 2, 128
PROLOGUE = f"""#include "acl/acl.h"
aclrtStream s[{STREAMS}]; aclrtEvent e[{EVENTS}]; char *d, *p, host[{BYTES}]; volatile char sink;
const aclrtMemcpyKind any = ACL_MEMCPY_DEFAULT;
void begin() {{
  for (auto& each : s) aclrtCreateStream(&each);
  for (auto& each : e) aclrtCreateEventExWithFlag(&each, ACL_EVENT_SYNC);
  aclrtMalloc((void**)&d, {BYTES}, ACL_MEM_MALLOC_HUGE_FIRST), aclrtMemset(d, {BYTES}, 0, {BYTES});
  aclrtMallocHost((void**)&p, {BYTES});
}}
int main() {{ aclrtSetDevice(0);""".splitlines()

# Each kind of step: its weight, its code, and whether it reads and writes device (d) or pinned (p) memory.
KINDS = {
    "record": (6, "aclrtRecordEvent({event}, {stream})", "", ""),
    "wait": (6, "aclrtStreamWaitEvent({stream}, {event})", "", ""),
    "sync": (1, "aclrtSynchronizeStream({stream})", "", ""),
    "sync event": (1, "aclrtSynchronizeEvent({event})", "", ""),
    "set": (2, "aclrtMemsetAsync(d + {to}, {size}, 1, {size}, {stream})", "", "d"),
    "copy": (2, "aclrtMemcpyAsync(d + {to}, {size}, d + {at}, {size}, any, {stream})", "d", "d"),
    "upload": (2, "aclrtMemcpyAsync(d + {to}, {size}, p + {at}, {size}, any, {stream})", "p", "d"),
    "download": (2, "aclrtMemcpyAsync(p + {to}, {size}, d + {at}, {size}, any, {stream})", "d", "p"),
    "get": (1, "aclrtMemcpy(host, {size}, d + {at}, {size}, any)", "d", ""),
    "put": (1, "aclrtMemcpy(d + {to}, {size}, host, {size}, any)", "", "d"),
    "load": (3, "sink = ((volatile char*)p)[{at}]", "p", ""),
    "store": (3, "((volatile char*)p)[{to}] = 1", "", "p"),
}


def write_program(rng, lines):
    """Appends one line for each step. Returns the pairs of lines that conflict, and whether each is ordered."""
    host, streams = set(), [set() for _ in range(STREAMS)]  # the lines that precede the next step of each
    recorded, accesses, conflicts = {}, {}, {}
    lines.append("begin();")
    for kind in rng.choices(list(KINDS), [each[0] for each in KINDS.values()], k=STEPS):
        _, code, source, target = KINDS[kind]
        stream, event = rng.randrange(STREAMS), rng.randrange(EVENTS)
        size = rng.randint(1, BYTES // 3) if "size" in code else 1
        at, to = rng.sample([rng.randint(0, BYTES // 2 - size), rng.randint(BYTES // 2, BYTES - size)], 2)
        lines.append(code.format(stream=f"s[{stream}]", event=f"e[{event}]", size=size, at=at, to=to) + ";")
        line, past = len(lines), streams[stream] if "{stream}" in code and kind != "sync" else host
        past |= host | {line}
        if kind == "record":
            recorded[event] = set(past)
        elif kind == "sync":
            past |= streams[stream]
        elif kind in ("wait", "sync event"):
            past |= recorded.get(event, set())
        reads = {(memory, at + byte) for memory in source for byte in range(size)}
        writes = {(memory, to + byte) for memory in target for byte in range(size)}
        for other, (other_reads, other_writes) in accesses.items():
            if writes & (other_reads | other_writes) or reads & other_writes:
                conflicts[other, line] = other in past
        accesses[line] = reads, writes
    lines.append("aclrtSynchronizeDevice();")
    return conflicts


def test_no_race_is_missed_and_none_is_false(run, tmp_path):
    lines, conflicts = list(PROLOGUE), {}
    for seed in range(PROGRAMS):
        conflicts |= write_program(random.Random(seed), lines)
    (tmp_path / "random.cpp").write_text("\n".join([*lines, "}"]))
    races = {pair for pair, ordered in conflicts.items() if not ordered}
    touches = {pair for pair in races if "volatile" in lines[pair[1] - 1]}
    assert len(conflicts) > len(races) + 100 > len(touches) + 200 > 220

    found = {"stream-race": set(), "host-race": set()}
    for each in run("random.cpp").results:
        found[each["ruleId"]].add((line_of(each["relatedLocations"][0]), line_of(each["locations"][0])))
    assert found["stream-race"] <= races - touches
    assert found["host-race"] <= touches
    # Of several earlier accesses by one stream to the same bytes, only the last one is named.
    assert {second for _, second in found["stream-race"]} == {second for _, second in races - touches}
    # Of several touches of one copy's bytes, only the first one is.
    assert {first for first, _ in found["host-race"]} == {first for first, _ in touches}
