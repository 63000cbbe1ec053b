"""acl_rt_api.h: C++ overloads that take typed pointers, or stand for a function's longer variant.

Those that differ only by a conversion to `void*` need no entry, since C++ does that by itself.
"""

from foothill.abi.header import Header

_BATCH = "T** to, size_t* room, U** from, size_t* sizes, size_t count"
_PASSED = "(void**)to, room, (void**)from, sizes, count"
_PREFETCH = "const T** at, size_t* sizes, size_t count"
_COPY = "size_t count, size_t offset, aclrtMemcpyKind kind"

# Each as its signature, and the call that it makes.
_OVERLOADS = {
    "SynchronizeDevice(int32_t ms)": "SynchronizeDeviceWithTimeout(ms)",
    "SynchronizeStream(aclrtStream stream, int32_t ms)": "SynchronizeStreamWithTimeout(stream, ms)",
    "SynchronizeEvent(aclrtEvent event, int32_t ms)": "SynchronizeEventWithTimeout(event, ms)",
    "StreamWaitEvent(aclrtStream stream, aclrtEvent event, int32_t s)": "StreamWaitEventWithTimeout(stream, event, s)",
    "CreateStream(aclrtStream* out, uint32_t priority, uint32_t flag)": "CreateStreamWithConfig(out, priority, flag)",
    "CreateEvent(aclrtEvent* out, uint32_t flag)": "CreateEventExWithFlag(out, flag)",
    "SetOpExecuteTimeOut(uint64_t wanted, uint64_t* actual)": "SetOpExecuteTimeOutV2(wanted, actual)",
    "Malloc(T** out, size_t size, aclrtMemMallocPolicy policy, aclrtMallocConfig* config = nullptr)": (
        "MallocWithCfg((void**)out, size, policy, config)"
    ),
    "Malloc(T** out, size_t size, aclrtMallocConfig* config = nullptr)": (
        "MallocWithCfg((void**)out, size, ACL_MEM_MALLOC_HUGE_FIRST, config)"
    ),
    "MallocHost(T** out, size_t size, aclrtMallocConfig* config = nullptr)": (
        "MallocHostWithCfg((void**)out, size, config)"
    ),
    "MemAllocManaged(T** out, size_t size, uint32_t flags = ACL_RT_MEM_ATTACH_GLOBAL)": (
        "MemAllocManaged((void**)out, size, flags)"
    ),
    "HostRegister(T* at, uint64_t size, aclrtHostRegisterType type, T** out)": (
        "HostRegister((void*)at, size, type, (void**)out)"
    ),
    "HostRegister(T* at, uint64_t size, uint32_t flag)": "HostRegisterV2(at, size, flag)",
    "HostGetDevicePointer(T* at, T** out, uint32_t flag)": "HostGetDevicePointer((void*)at, (void**)out, flag)",
    "GetSymbolAddress(const T& symbol, void** out)": "GetSymbolAddress((const void*)&symbol, out)",
    "GetSymbolSize(const T& symbol, size_t* out)": "GetSymbolSize((const void*)&symbol, out)",
}
for _suffix, _stream, _on in ("", "", ""), ("Async", ", aclrtStream stream", ", stream"):
    _OVERLOADS[f"MemcpyToSymbol{_suffix}(const T& symbol, const void* from, {_COPY}{_stream})"] = (
        f"MemcpyToSymbol{_suffix}((const void*)&symbol, from, count, offset, kind{_on})"
    )
    _OVERLOADS[f"MemcpyFromSymbol{_suffix}(void* to, size_t room, const T& symbol, {_COPY}{_stream})"] = (
        f"MemcpyFromSymbol{_suffix}(to, room, (const void*)&symbol, count, offset, kind{_on})"
    )
# A batch takes one value for all its items, or several with the first item of each.
for _declared, _given in (
    ("{} value", "&value, foothill::FromFirst().index, 1"),
    ("{}* values, size_t* firsts, size_t value_count", "values, firsts, value_count"),
):
    _batch = f"{_BATCH}, {_declared.format('aclrtMemcpyBatchAttr')}"
    _prefetch = f"{_PREFETCH}, {_declared.format('aclrtMemManagedLocation')}, uint64_t flags, aclrtStream stream"
    _OVERLOADS |= {
        f"MemcpyBatch({_batch}, size_t* = nullptr)": f"MemcpyBatchV2({_PASSED}, {_given})",
        f"MemcpyBatchAsync({_batch}, aclrtStream stream)": f"MemcpyBatchAsyncV2({_PASSED}, {_given}, stream)",
        f"MemcpyBatchAsync({_batch}, size_t* failed, aclrtStream stream)": (
            f"MemcpyBatchAsync({_PASSED}, {_given}, failed, stream)"
        ),
        f"MemManagedPrefetchBatchAsync({_prefetch})": (
            f"MemManagedPrefetchBatchAsync((const void**)at, sizes, count, {_given}, flags, stream)"
        ),
    }


def _definition(signature: str, call: str) -> str:
    types = ", ".join(f"class {name}" for name in "TU" if f"{name}*" in signature or f"{name}&" in signature)
    return f"{f'template <{types}> ' * bool(types)}inline aclError aclrt{signature} {{\n  return aclrt{call};\n}}\n"


Header("acl/acl_rt_api.h", includes=["acl/acl_rt.h"]).define(
    '#ifdef __cplusplus\nextern "C++" {\nnamespace foothill {\nstruct FromFirst {\n  size_t index[1] = {0};\n};\n}\n'
    + "".join(_definition(*each) for each in _OVERLOADS.items())
    + "}\n#endif"
)
