"""What frameworks call to report to the profiler. It never asks them to, since the card sees their calls itself."""

import time
import zlib
from typing import Annotated

from foothill.abi.ctype import U32, U64, Address, Const, PointerType, Size, ctype_of
from foothill.abi.header import Header
from foothill.runtime.thread import Thread

Header("profiling/prof_api.h", includes=["aprof_pub.h"])
records = Header("profiling/prof_common.h", includes=["<stdint.h>"])
header = Header(
    "profiling/aprof_pub.h", includes=["<stddef.h>", "prof_common.h"], libraries=["profapi"], status_type="int32_t"
)
Command = Annotated[int, header.callback("ProfCommandHandle", "int32_t", "uint32_t type, void* data, uint32_t len")]

# Programs fill these in for a profiler that is on, so the card never reads one.
records.macros("PROF_TASK_TIME_", {"MASK": 0x800, "L1_MASK": 0x2}, "{:#x}ULL")
records.macros("MSPROF_REPORT_", {"DATA_MAGIC_NUM": 0x5A5A})
records.macros(
    "MSPROF_REPORT_NODE_", {"LEVEL": 10000, "BASIC_INFO_TYPE": 0, "TENSOR_INFO_TYPE": 1, "LAUNCH_TYPE": 5}, "{}U"
)
records.define("""enum ProfCtrlType { PROF_CTRL_INVALID, PROF_CTRL_SWITCH, PROF_CTRL_REPORTER, PROF_CTRL_STEPINFO };
enum MsprofCommandHandleType {
  PROF_COMMANDHANDLE_TYPE_INIT, PROF_COMMANDHANDLE_TYPE_START, PROF_COMMANDHANDLE_TYPE_STOP,
  PROF_COMMANDHANDLE_TYPE_FINALIZE
};
struct MsprofCommandHandleParams { uint32_t pathLen, storageLimit, profDataLen; char path[1024], profData[4096]; };
struct MsprofCommandHandle {
  uint64_t profSwitch, profSwitchHi;
  uint32_t devNums, devIdList[64], modelId, type, cacheFlag;
  struct MsprofCommandHandleParams params;
};

#pragma pack(push, 1)
struct MsprofNodeBasicInfo { uint64_t opName; uint32_t taskType; uint64_t opType; uint32_t blockDim, opFlag; };
struct MsrofTensorData { uint32_t tensorType, format, dataType, shape[8]; };
struct MsprofTensorInfo { uint64_t opName; uint32_t tensorNum; struct MsrofTensorData tensorData[5]; };
#pragma pack(pop)

struct MsprofApi {
  uint16_t magicNumber, level;
  uint32_t type, threadId, reserve;
  uint64_t beginTime, endTime, itemId;
};
struct MsprofCompactInfo {
  uint16_t magicNumber, level;
  uint32_t type, threadId, dataLen;
  uint64_t timeStamp;
  union { uint8_t info[40]; struct MsprofNodeBasicInfo nodeBasicInfo; } data;
};
struct MsprofAdditionalInfo {
  uint16_t magicNumber, level;
  uint32_t type, threadId, dataLen;
  uint64_t timeStamp;
  uint8_t data[232];
};""")


@header.function("MsprofRegisterCallback")
def register_callback(thread: Thread, module_id: U32, handle: Command) -> None:
    """It would be called when profiling starts or stops."""


@header.function("MsprofSysCycleTime")
def cycle_time(thread: Thread) -> U64:
    return time.monotonic_ns()


@header.function("MsprofGetHashId")
def hash_id(thread: Thread, hash_info: Const[Address], length: Size) -> U64:
    return zlib.crc32(thread.process.host.read(hash_info, length))


_WORD = ctype_of(U32)
header.not_built("MsprofReportApi", nonPersistantFlag=_WORD, api=PointerType("const struct MsprofApi*"))
header.not_built(
    "MsprofReportCompactInfo MsprofReportAdditionalInfo", nonPersistantFlag=_WORD, data=ctype_of(Address), length=_WORD
)
