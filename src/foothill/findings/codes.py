"""What the common status codes mean, and what to do about them."""

from typing import NamedTuple

from foothill.status import Status


class Advice(NamedTuple):
    meaning: str
    fix: str


_KERNEL_FAULT = "see the finding before this one; on a card, look for a stray or misaligned address first"
_KERNEL_HANG = "look for an endless loop, or a wait for a flag or a queue that nothing signals"

_TABLE = {
    "NONE": ("The call succeeded.", "nothing needs fixing"),
    "INVALID_PARAM": ("An argument is NULL or out of range.", "check each pointer, size and enum value of the call"),
    "UNINITIALIZE": ("ACL is not initialized.", "call aclInit first"),
    "REPEAT_INITIALIZE": (
        "aclInit was called again. The call still counts as a reference.",
        "call aclInit once, or accept this code and end with aclFinalizeReference",
    ),
    "INVALID_FILE": (
        "A file is missing or unreadable.",
        "check the path; a relative one starts at the working directory",
    ),
    "PARSE_FILE": ("A file's content is malformed.", "check the file's syntax"),
    "REPEAT_FINALIZE": ("ACL is already finalized.", "call aclFinalize once, after all other calls"),
    "FEATURE_UNSUPPORTED": (
        "The call is not offered in this mode.",
        "use the form of the call that is meant for a host",
    ),
    "RT_PARAM_INVALID": (
        "The runtime refused an argument.",
        "check that sizes fit their buffers, and that pointers and handles are of the kind that the call takes",
    ),
    "RT_INVALID_DEVICEID": (
        "No visible device has this id.",
        "use an id below what aclrtGetDeviceCount gives; ASCEND_RT_VISIBLE_DEVICES renumbers from 0",
    ),
    "RT_CONTEXT_NULL": (
        "The thread has no current context, or the context is gone.",
        "call aclrtSetDevice or aclrtSetCurrentContext in each thread, and make no calls after the reset",
    ),
    "RT_STREAM_CONTEXT": (
        "The stream belongs to another context than the thread's current one.",
        "switch to the stream's device or context before you use the stream",
    ),
    "RT_EVENT_TIMESTAMP_INVALID": (
        "An event has no time yet.",
        "create both events with ACL_EVENT_TIME_LINE, and synchronize before you ask for the time",
    ),
    "RT_ADDR_UNALIGNED": ("An address is not aligned.", "start at the pointer that the allocation returned"),
    "RT_STREAM_SUBSCRIBE": ("The stream's subscription does not allow this.", "subscribe one thread to a stream, once"),
    "RT_THREAD_SUBSCRIBE": ("This thread is not subscribed.", "pass its pthread id to aclrtSubscribeReport first"),
    "RT_STREAM_NO_CB_REG": (
        "No thread runs this stream's callbacks.",
        "call aclrtSubscribeReport first, or use aclrtLaunchHostFunc",
    ),
    "RT_INVALID_HANDLE": ("A handle is not a live one of its kind.", "use a handle only until you destroy it"),
    "RT_WAIT_TIMEOUT": ("A wait ran out of time.", "check that the other side signals, or allow more time"),
    "RT_SYSPARAMOPT_NOT_SET": ("The context's parameter has no value.", "set it with aclrtCtxSetSysParamOpt first"),
    "RT_CAPTURE_DEPENDENCY": (
        "A captured stream waits for an event that was recorded outside the capture.",
        "record the event within the capture, or make it an external event",
    ),
    "RT_STREAM_UNJOINED": (
        "A capture ended before a forked stream was joined.",
        "record an event last on each forked stream, and have the first stream wait for it",
    ),
    "RT_MODEL_CAPTURED": ("The graph is still being captured.", "call aclmdlRICaptureEnd first"),
    "RT_STREAM_CAPTURED": (
        "The call needs a stream that runs, and this one is being captured.",
        "synchronize, query or destroy the stream only after the capture has ended",
    ),
    "RT_EVENT_CAPTURED": ("The event was recorded within a capture.", "use another event for the host's own waits"),
    "RT_STREAM_NOT_CAPTURED": ("The stream is not being captured.", "call aclmdlRICaptureBegin on it first"),
    "RT_CAPTURE_MODE_NOT_SUPPORT": (
        "A blocking copy or memset was called while a capture forbids it.",
        "move it out of the capture, or switch to the relaxed mode with aclmdlRICaptureThreadExchangeMode",
    ),
    "RT_STREAM_CAPTURE_IMPLICIT": ("The default stream cannot join a capture.", "use a stream of your own"),
    "STREAM_CAPTURE_CONFLICT": ("An event would join two captures.", "wait only for events of the same capture"),
    "STREAM_TASK_GROUP_STATUS": ("A task group is nested or left open.", "end each group before the next one"),
    "RT_STREAM_CAPTURE_UNMATCHED": ("A forked stream cannot end a capture.", "end it on the stream that began it"),
    "RT_MODEL_RUNNING": ("The graph is still running.", "synchronize its stream before you destroy it"),
    "RT_STREAM_CAPTURE_WRONG_THREAD": (
        "Another thread began this capture.",
        "end it on that thread, or begin it in the relaxed mode",
    ),
    "RT_CAPTURE_MODE_BLOCK_ASYNC": (
        "An asynchronous copy of pageable memory blocks, which an open capture forbids.",
        "allocate the host memory with aclrtMallocHost",
    ),
    "RT_INVALID_DEVICE_FUNCTION": ("The symbol is no kernel.", "pass the address of a __global__ function"),
    "RT_SUB_ACLGRAPH_IS_CAPTURING": (
        "A conditional's body is not complete.",
        "capture every body before the parent ends",
    ),
    "RT_FEATURE_NOT_SUPPORT": (
        "The chip does not offer this. With an `unsupported` finding, it is Foothill that does not.",
        "check the call's flags and modes against what the chip supports",
    ),
    "RT_MEMORY_ALLOCATION": ("The memory is used up.", "allocate less; aclrtGetMemInfo tells how much is free"),
    "RT_NO_DEVICE": ("No device is visible.", "list existing ids in ASCEND_RT_VISIBLE_DEVICES, in rising order"),
    "RT_NO_EVENT_RESOURCE": ("The device's events are used up.", "destroy or reuse events"),
    "RT_NO_STREAM_RESOURCE": ("The device's streams are used up.", "destroy or reuse streams"),
    "RT_QUEUE_EMPTY": ("The queue stayed empty for the time allowed.", "try again, or wait with a time-out of -1"),
    "RT_QUEUE_FULL": ("The queue stayed full for the time allowed.", "try again, or make the queue deeper"),
    "RT_INTERNAL_ERROR": (
        "The runtime is in a state that does not allow the call.",
        "check the order of your calls; aclGetRecentErrMsg has the details",
    ),
    "RT_CONTEXT_RELEASE_ERROR": ("The device is not set.", "reset a device no more often than you set it"),
    "RT_MODEL_EXECUTE": ("A task of a graph failed.", "see the finding before this one, which names the task"),
    "RT_REPORT_TIMEOUT": ("No callback came in time. This is normal when polling.", "call aclrtProcessReport again"),
    "RT_AICORE_TIMEOUT": ("A kernel did not finish in time.", _KERNEL_HANG),
    "RT_VECTOR_CORE_TIMEOUT": ("A kernel did not finish in time on a vector core.", _KERNEL_HANG),
    "RT_AICORE_EXCEPTION": ("An earlier kernel faulted on an AI core, and this call noticed.", _KERNEL_FAULT),
    "RT_VECTOR_CORE_EXCEPTION": ("An earlier kernel faulted on a vector core, and this call noticed.", _KERNEL_FAULT),
    "RT_AICPU_EXCEPTION": ("An earlier AI CPU kernel failed.", "check its arguments, and the value that it returns"),
    "RT_DEV_SETUP_ERROR": ("The device is not set up in this process.", "call aclrtSetDevice first"),
    "RT_STREAM_SYNC_TIMEOUT": ("The stream did not finish in time.", "allow more time, or see what it waits for"),
    "RT_EVENT_SYNC_TIMEOUT": ("The event did not happen in time.", "allow more time, or see what its stream waits for"),
    "RT_DRV_INTERNAL_ERROR": (
        "The driver failed. Under Foothill, the card cannot be reached.",
        "see the message on standard error, and try `foothill doctor`",
    ),
    "RT_STREAM_CAPTURE_INVALIDATED": ("A failed call spoiled the capture.", "fix the first failure, and capture again"),
    "NN_PARAM_NULLPTR": (
        "An operator's required argument is NULL.",
        "check the results of aclCreateTensor and its like",
    ),
    "NN_PARAM_INVALID": (
        "An operator does not take these types, shapes or formats.",
        "compare the arguments with the operator's manual; aclGetRecentErrMsg names the one at fault",
    ),
}

ADVICE = {Status[name]: Advice(*texts) for name, texts in _TABLE.items()}
