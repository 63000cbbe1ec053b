"""The headers of libhccl.so: its result codes, its types, and what it exports without having built it."""

from enum import IntEnum
from typing import Annotated

from foothill.abi.ctype import I32, U8, U32, U64, Address, Char, array
from foothill.abi.header import Header
from foothill.abi.structs import Struct
from foothill.runtime.communicator import Communicator
from foothill.runtime.exchange import FAILED
from foothill.runtime.payload import Reduction
from foothill.status import Status

types = Header("hccl/hccl_types.h", includes=["<stdint.h>"])

RESULTS = """
    SUCCESS E_PARA E_PTR E_MEMORY E_INTERNAL E_NOT_SUPPORT E_NOT_FOUND E_UNAVAIL E_SYSCALL E_TIMEOUT
    E_OPEN_FILE_FAILURE E_TCP_CONNECT E_ROCE_CONNECT E_TCP_TRANSFER E_ROCE_TRANSFER E_RUNTIME E_DRV E_PROFILING E_CCE
    E_NETWORK E_AGAIN E_REMOTE E_SUSPENDING E_OPRETRY_FAIL E_OOM E_RESERVED
""".split()
NULL_POINTER = Status(RESULTS.index("E_PTR"))  # the runtime has no status of its own for that
_RESULT_OF = {
    Status.NONE: "SUCCESS",
    Status.INVALID_PARAM: "E_PARA",
    Status.RT_PARAM_INVALID: "E_PARA",
    Status.RT_INVALID_HANDLE: "E_PARA",
    NULL_POINTER: "E_PTR",
    Status.RT_INTERNAL_ERROR: "E_INTERNAL",
    Status.RT_FEATURE_NOT_SUPPORT: "E_NOT_SUPPORT",
    Status.RT_WAIT_TIMEOUT: "E_TIMEOUT",
    Status.INVALID_FILE: "E_OPEN_FILE_FAILURE",
    FAILED: "E_REMOTE",
}


def result_of(status: Status) -> tuple[int, str]:
    """The value and name of the HcclResult that stands for a status. Any other is a failure of the runtime below."""
    name = _RESULT_OF.get(status, "E_RUNTIME")
    return RESULTS.index(name), f"HCCL_{name}"


def _header(path: str, *includes: str) -> Header:
    return Header(
        path,
        includes=includes,
        libraries=["hccl", "hcomm"],
        status_type="HcclResult",
        null_status=NULL_POINTER,
        code_of=result_of,
    )


hccl_comm = _header("hccl/hccl_comm.h", "<string.h>", "acl/acl.h", "hccl/hccl_types.h")
hccl = _header("hccl/hccl.h", "hccl/hccl_comm.h")


def _plain_enum(name: str, prefix: str, members: list[str]) -> None:
    rows = ",\n".join(f"  {prefix}{member} = {value}" for value, member in enumerate(members))
    types.define(f"typedef enum {{\n{rows}\n}} {name};")


CAPABILITIES = """
    BUFFER_SIZE DETERMINISTIC COMM_NAME OP_EXPANSION_MODE SUPPORT_INIT_BY_ENV WORLD_RANKID JOBID
    ACLGRAPH_ZEROCOPY_ENABLE EXEC_TIMEOUT ALGO RETRY BUFFER_NAME
""".split()
_plain_enum("HcclResult", "HCCL_", RESULTS)
_plain_enum("HcclCommConfigCapability", "HCCL_COMM_CONFIG_", [*CAPABILITIES, "RESERVED"])

ROOT_INFO_BYTES = 4108
NAME_BYTES = 128
CONFIG_MAGIC = 0xF0F0F0F0
_NOT_SET = 0xFFFF_FFFF
types.macros("", {f"{each}_MAX_LENGTH": NAME_BYTES for each in ("COMM_NAME", "UDI", "BUFFER_NAME")}, "{}U")
types.macros("HCCL_", {"ROOT_INFO_BYTES": ROOT_INFO_BYTES, "COMM_CONFIG_VERSION": 10}, "{}U")
types.macros("HCCL_COMM_DEFAULT_", {"BUFFSIZE": 200, "DETERMINISTIC": 0, "OP_EXPANSION_MODE": 0}, "{}U")
types.macros(
    "HCCL_COMM_",
    {"CONFIG_MAGIC_WORD": CONFIG_MAGIC}
    | {
        f"{each}_CONFIG_NOT_SET": _NOT_SET
        for each in ("BUFFSIZE", "DETERMINISTIC", "TRAFFIC_CLASS", "SERVICE_LEVEL", "EXECTIMEOUT", "QOS")
    },
)


types.handle(Communicator, "HcclComm")
types.enum("HcclReduceOp", "HCCL_REDUCE_")(Reduction)
types.define("#define HCCL_REDUCE_RESERVED ((HcclReduceOp)255)")


@types.enum("HcclDataType", "HCCL_DATA_TYPE_", invalid=Status.RT_FEATURE_NOT_SUPPORT)
class DataType(IntEnum):
    INT8 = 0
    INT16 = 1
    INT32 = 2
    FP16 = 3
    FP32 = 4
    INT64 = 5
    UINT64 = 6
    UINT8 = 7
    UINT16 = 8
    UINT32 = 9
    FP64 = 10
    BFP16 = 11
    INT128 = 12
    HIF8 = 14
    FP8E4M3 = 15
    FP8E5M2 = 16
    FP8E8M0 = 17
    RESERVED = 255


@types.enum("HcclSendRecvType", "HCCL_")
class Direction(IntEnum):
    SEND = 0
    RECV = 1


@types.struct("HcclSendRecvItem")
class Transfer(Struct):
    sendRecvType: Direction
    buf: Address | None
    count: U64
    dataType: DataType
    remoteRank: U32


@types.enum("HcclConfig", "HCCL_")
class Setting(IntEnum):
    DETERMINISTIC = 0
    ACCELERATOR = 1
    CONFIG_RESERVED = 2


@types.struct("HcclConfigValue")
class SettingValue(Struct):
    is_union = True
    value: I32


@types.struct("HcclRootInfo")
class RootInfo(Struct):
    internal: Annotated[bytes, array(Char, ROOT_INFO_BYTES)]


Name = Annotated[bytes, array(Char, NAME_BYTES)]


@types.struct("HcclCommConfig")
class Config(Struct):
    reserved: Annotated[bytes, array(Char, 24)]  # the struct's size, a magic word and a version
    hcclBufferSize: U32
    hcclDeterministic: U32
    hcclCommName: Name
    hcclUdi: Name
    hcclOpExpansionMode: U32
    hcclRdmaTrafficClass: U32
    hcclRdmaServiceLevel: U32
    hcclWorldRankID: U32
    hcclJobID: U64
    aclGraphZeroCopyEnable: U8
    hcclExecTimeOut: I32
    hcclAlgo: Annotated[bytes, array(Char, 1600)]
    hcclRetryEnable: Annotated[bytes, array(Char, 50)]
    hcclRetryParams: Annotated[bytes, array(Char, 128)]
    hcclBufferName: Name
    hcclQos: U32
    hcclSymWinMaxMemSizePerRank: U64


hccl_comm.define("""\
static inline void HcclCommConfigInit(HcclCommConfig* config) {
  const uint64_t size = sizeof *config;
  const uint32_t stamp[2] = {HCCL_COMM_CONFIG_MAGIC_WORD, HCCL_COMM_CONFIG_VERSION};
  if (!config) return;
  memset(config, 0, sizeof *config);
  memcpy(config->reserved, &size, sizeof size);
  memcpy(config->reserved + sizeof size, stamp, sizeof stamp);
  config->hcclBufferSize = config->hcclDeterministic = config->hcclQos = HCCL_COMM_BUFFSIZE_CONFIG_NOT_SET;
  config->hcclRdmaTrafficClass = config->hcclRdmaServiceLevel = HCCL_COMM_TRAFFIC_CLASS_CONFIG_NOT_SET;
  config->hcclExecTimeOut = -1;
  config->hcclSymWinMaxMemSizePerRank = 16;
}""")

# torch-npu probes for HcclGetRootInfoScalable and HcclCommInitRootInfoScalable, and does without them: they are absent.
hccl_comm.not_built("""
    HcclCommSuspend HcclCommResume HcclCommSetMemoryRange HcclCommUnsetMemoryRange HcclCommActivateCommMemory
    HcclCommDeactivateCommMemory HcclCommWorkingDevNicSet HcclSetCommConfig HcclGetCommConfig HcclCommRegister
    HcclCommDeregister HcclCommExchangeMem HcclCommSymWinRegister HcclCommSymWinDeregister
""")
