"""Names that the libraries export, so that programs link and load, but that report `unsupported`."""

from foothill.abi.header import Header
from foothill.api.headers import ACL_LIBRARIES, acl_rt
from foothill.api.profiler import acl_prof
from foothill.api.tdt_channels import acl_tdt

acl_rt.not_built("""
    aclmdlRITaskGetParams aclmdlRITaskSetParams aclmdlRIKernelTaskGetAttribute aclrtNotifySetImportPidInterServer
    aclrtProfTrace aclrtCtxGetFloatOverflowAddr aclrtGetFloatOverflowStatus
    aclrtResetFloatOverflowStatus aclrtNpuGetFloatOverFlowStatus aclrtNpuClearFloatOverFlowStatus
    aclrtGetHardwareSyncAddr aclrtTaskUpdateAsync aclrtSnapShotProcessLock aclrtSnapShotProcessUnlock
    aclrtSnapShotProcessBackup aclrtSnapShotProcessRestore aclrtSnapShotCallbackRegister
    aclrtSnapShotCallbackUnregister aclrtCacheLastTaskOpInfo aclrtCacheLastTaskExtendInfo aclrtMemMapSetLink
""")

Header("acl/acl_rt_memory_soma.h", includes=["acl/acl_rt.h"], libraries=ACL_LIBRARIES).not_built("""
    aclrtMemPoolCreate aclrtMemPoolDestroy aclrtMemPoolSetAttr aclrtMemPoolGetAttr aclrtMemPoolMallocAsync
    aclrtMemPoolFreeAsync aclrtMemPoolTrimTo
""")

acl_tdt.not_built("*acltdtCreateChannel")

Header("acl/acl_platform.h", includes=["acl/acl_base.h"], libraries=["platform"]).not_built("""
    aclplatformGetDeviceInfo aclplatformGetInstructionInfo
""")

acl_prof.not_built("*aclprofGetOpFlag *aclprofGetOpAttriValue")
