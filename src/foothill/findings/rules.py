"""The sanitizer's rules. Their ids are public and never reused."""

from dataclasses import dataclass
from enum import StrEnum


class Level(StrEnum):
    ERROR = "error"  # the program is wrong on a real card
    WARNING = "warning"  # legal, or already refused with a status code, but probably unintended


@dataclass(frozen=True)
class Rule:
    id: str
    level: Level
    summary: str
    help: str  # the fix, for findings that have no more specific one


RULES: dict[str, Rule] = {}


def _rule(id: str, level: Level, summary: str, help: str) -> Rule:
    return RULES.setdefault(id, Rule(id, level, summary, help))


API_ERROR = _rule(
    "api-error",
    Level.WARNING,
    "A call returned an error that no other rule covers.",
    "check the call's arguments, and its status before you go on",
)
UNSUPPORTED = _rule(
    "unsupported",
    Level.ERROR,
    "Foothill lacks a function, operator or mode that the program uses.",
    "the gap is Foothill's, and your program may well be right; docs/compatibility.md lists what is built",
)
INVALID_HANDLE = _rule(
    "invalid-handle",
    Level.ERROR,
    "A handle is destroyed, of the wrong kind or from another process, or memory is freed twice.",
    "pass a live handle that this process created, and release each one once",
)
OUT_OF_BOUNDS = _rule(
    "out-of-bounds",
    Level.ERROR,
    "An access leaves its allocation, its tensor's buffer or the core's memory, or an index leaves its axis.",
    "check the offset and the length against the size that was allocated",
)
USE_AFTER_FREE = _rule(
    "use-after-free",
    Level.ERROR,
    "Memory is freed while a task or a captured graph still needs it.",
    "free memory only after the last task that uses it has been synchronized",
)
HOST_DEVICE_ACCESS = _rule(
    "host-device-access",
    Level.ERROR,
    "Host code dereferences device memory, or a kernel dereferences ordinary host memory.",
    "move the data with aclrtMemcpy, and give kernels pointers from aclrtMalloc",
)
UNINITIALIZED = _rule(
    "uninitialized",
    Level.WARNING,
    "A value that nothing wrote is stored or read by a kernel, computed on by an operator, or all that is downloaded.",
    "write the memory first; aclrtMalloc does not clear it",
)
STREAM_RACE = _rule(
    "stream-race",
    Level.ERROR,
    "Two tasks or blocking copies touch the same bytes unordered, and one of them writes.",
    "order them with an event or a synchronization",
)
HOST_RACE = _rule(
    "host-race",
    Level.ERROR,
    "The host touches pinned memory that an unsynchronized task uses.",
    "synchronize the copy's stream, or an event after the copy, before the host touches the memory",
)
NO_PEER_ACCESS = _rule(
    "no-peer-access",
    Level.WARNING,
    "A copy goes between two devices, neither of which was opened to the other.",
    "call aclrtDeviceEnablePeerAccess on one of the devices first",
)
LEAK = _rule(
    "leak",
    Level.WARNING,
    "Memory or a handle is left at the exit, or to a reset. Only with `--leaks`.",
    "free or destroy it before the program ends",
)
CAPTURE_UNSAFE = _rule(
    "capture-unsafe",
    Level.ERROR,
    "A call is forbidden while a graph is being captured.",
    "move the call before aclmdlRICaptureBegin or after aclmdlRICaptureEnd",
)
CAPTURE_UNJOINED = _rule(
    "capture-unjoined",
    Level.ERROR,
    "A capture ends with a forked stream not joined, or a conditional body not captured.",
    "end each forked stream with aclrtRecordEvent, and make the first stream wait for that event",
)
CONDITION_OVERWRITTEN = _rule(
    "condition-overwritten",
    Level.WARNING,
    "The host wrote a condition that ASSIGN_DEFAULT replaced when the graph was launched.",
    "pass flag 0 to aclmdlRICondHandleCreate to keep what the host writes",
)
EXECUTOR_REUSE = _rule(
    "executor-reuse",
    Level.ERROR,
    "A spent aclnn executor is launched again.",
    "a launch frees its executor: plan again for each launch, or call aclSetAclOpExecutorRepeatable before the first",
)
WORKSPACE_TOO_SMALL = _rule(
    "workspace-too-small",
    Level.ERROR,
    "An aclnn operator is launched with less workspace than its first phase asked for.",
    "allocate the size that the GetWorkspaceSize function gives, and pass both the memory and that size",
)
DEADLOCK = _rule(
    "deadlock",
    Level.ERROR,
    "Something waits for a signal that cannot come.",
    "give each wait a signal that does not depend on it",
)
COLLECTIVE_MISMATCH = _rule(
    "collective-mismatch",
    Level.ERROR,
    "The ranks of a communicator make calls that do not match, or wait for a rank that cannot come.",
    "make the same collectives in the same order on every rank, with the same count, type, root and reduction",
)
BAD_ROUTE = _rule(
    "bad-route",
    Level.ERROR,
    "An instruction's operands are in memories that the chip does not connect for it.",
    "check the TPosition of each tensor",
)
MISALIGNED = _rule(
    "misaligned",
    Level.ERROR,
    "An address breaks the alignment of its memory.",
    "keep offsets into a local tensor to multiples of 32 bytes",
)
PARAM_RANGE = _rule(
    "param-range",
    Level.ERROR,
    "A field of an instruction is out of its range, or breaks a divisibility or padding rule.",
    "split the work into several instructions that each keep to the limit",
)
UNSUPPORTED_DTYPE = _rule(
    "unsupported-dtype",
    Level.ERROR,
    "The instruction does not take this element type on this chip.",
    "cast the data to a type that the instruction takes",
)
NO_OP = _rule(
    "no-op",
    Level.WARNING,
    "An instruction has a count or a length of zero, or it or a call ignores a parameter that it was given.",
    "skip the instruction when there is nothing to do",
)
COPY_TRUNCATED = _rule(
    "copy-truncated",
    Level.WARNING,
    "DataCopy rounds a count down to a multiple of 32 bytes.",
    "use DataCopyPad, which takes any length",
)
UNUSED_COPY = _rule(
    "unused-copy",
    Level.WARNING,
    "All that a copy brought in from GM is overwritten before anything reads it.",
    "check that each of the two names the tensor that was meant; if so, remove the copy",
)
BUFFER_EXHAUSTED = _rule(
    "buffer-exhausted",
    Level.ERROR,
    "A kernel's buffers exceed one of the core's memories.",
    "use smaller tiles or fewer buffers",
)
PIPE_RACE = _rule(
    "pipe-race",
    Level.ERROR,
    "Two instructions of one core touch the same bytes unordered, and one of them writes.",
    "order the pipes with SetFlag and WaitFlag, a TQue or a PipeBarrier",
)
CORE_RACE = _rule(
    "core-race",
    Level.ERROR,
    "Two cores touch the same bytes of GM unordered, and one of them writes. Atomics and polled flags are exempt.",
    "order the cores with SyncAll or cross-core flags, or give each its own bytes",
)
THREAD_RACE = _rule(
    "thread-race",
    Level.ERROR,
    "Two SIMT threads touch the same bytes unordered, and one of them writes. Atomics and polls are exempt.",
    "order the threads with asc_syncthreads, or with a fence and an atomic; or give each its own bytes",
)
STALE_CACHE = _rule(
    "stale-cache",
    Level.WARNING,
    "A scalar access to GM goes through the core's data cache, which copies and other cores do not see.",
    "call DataCacheCleanAndInvalid, or use ReadGmByPassDCache and WriteGmByPassDCache",
)
UNPAIRED_FLAG = _rule(
    "unpaired-flag",
    Level.ERROR,
    "A flag is set twice, or left set at the kernel's end.",
    "match each SetFlag with one WaitFlag of the same event and id",
)
QUEUE_MISUSE = _rule(
    "queue-misuse",
    Level.ERROR,
    "A queue's calls come in the wrong order, a freed tensor is used, or no buffer is left.",
    "after InitBuffer, take each tensor through AllocTensor, EnQue, DeQue and FreeTensor, in that order",
)
TEMPORARY_TOO_SMALL = _rule(
    "temporary-too-small",
    Level.ERROR,
    "A high-level function gets a smaller temporary buffer than it needs.",
    "size the buffer with the function's Get...TmpSize on the host",
)
MATMUL_MISUSE = _rule(
    "matmul-misuse",
    Level.ERROR,
    "A Matmul object's calls come in the wrong order or contradict its types, or it lacks a workspace or a core.",
    "call REGIST_MATMUL_OBJ, SetOrgShape, SetSingleShape, SetTensorA and B, IterateAll and End, in that order",
)
OPERAND_OVERLAP = _rule(
    "operand-overlap",
    Level.ERROR,
    "An instruction's source and destination overlap in a way that it forbids.",
    "make the destination the very same elements as the source, or give it a tensor of its own",
)
KERNEL_FAULT = _rule(
    "kernel-fault",
    Level.ERROR,
    "A kernel traps, fails an assertion, crashes or runs out of time.",
    "the next synchronization returns the card's error code for it",
)
