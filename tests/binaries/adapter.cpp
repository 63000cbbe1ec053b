// A client of libruntime.so as frameworks write them: it links nothing, and finds each function by its name.
//
// Usage: adapter SCENE KERNEL_BINARY CPU_LIBRARY_JSON
#include <dlfcn.h>

#include <cstddef>
#include <cstdio>
#include <cstdlib>
#include <fstream>
#include <iterator>
#include <map>
#include <string>

#include "acl/acl.h"
#include "runtime/rt.h"
#include "runtime/rts/rts_kernel.h"

static_assert(sizeof(rtDevBinary_t) == 24 && sizeof(rtHostInputInfo_t) == 8 && sizeof(rtArgsEx_t) == 40);
static_assert(sizeof(rtSmData_t) == 24 && sizeof(rtSmDesc_t) == 272 && sizeof(rtTaskCfgInfo_t) == 16);
static_assert(sizeof(rtAicpuArgsEx_t) == 48 && sizeof(rtCpuKernelArgs_t) == 72 && sizeof(rtTimeoutUs) == 8);
static_assert(sizeof(rtLaunchKernelAttrVal_t) == 16 && sizeof(rtKernelLaunchCfg_t) == 16);
static_assert(sizeof(rtLoadBinaryOptionValue_t) == 16 && sizeof(rtLoadBinaryOption_t) == 20);
static_assert(sizeof(rtLoadBinaryConfig_t) == 16 && sizeof(rtArgsSizeInfo_t) == 16);
static_assert(sizeof(rtExceptionInfo_t) == 2112 && sizeof(rtExceptionErrRegInfo_t) == 280);

namespace {

void* find(const char* name) {
  void* function = dlsym(dlopen(name[0] == 'r' ? "libruntime.so" : "libascendcl.so", RTLD_NOW), name);
  if (function == nullptr) std::exit((std::printf("%s is missing\n", name), 1));
  return function;
}

#define TRY(name, ...) reinterpret_cast<decltype(&name)>(find(#name))(__VA_ARGS__)
#define CALL(name, ...) \
  if (int code = TRY(name, __VA_ARGS__)) std::exit((std::printf("%s: %d\n", #name, code), 1))

std::string binary_bytes;
const char* cpu_library;
rtStream_t stream;
int64_t* cell;
bool capturing = false;

aclmdlRICaptureMode exchange_mode(aclmdlRICaptureMode mode) {
  CALL(aclmdlRICaptureThreadExchangeMode, &mode);
  return mode;
}

// During a capture the adapter copies only in the relaxed mode, which it can learn only by swapping it out and in.
bool may_copy() {
  aclmdlRICaptureMode mode = exchange_mode(ACL_MODEL_RI_CAPTURE_MODE_RELAXED);
  exchange_mode(mode);
  return !capturing || mode == ACL_MODEL_RI_CAPTURE_MODE_RELAXED;
}

bool copy(void* destination, const void* source, rtMemcpyKind_t kind) {
  if (!may_copy()) return false;
  CALL(rtMemcpy, destination, 8, source, 8, kind);
  return true;
}

void show() {
  int64_t value;
  CALL(rtStreamSynchronize, stream);
  copy(&value, cell, RT_MEMCPY_DEVICE_TO_HOST);
  std::printf("%ld\n", value);
}

rtDevBinary_t binary() { return {RT_DEV_BINARY_MAGIC_ELF, 0, binary_bytes.data(), binary_bytes.size()}; }

void chip() {
  char name[32], cores[8], buffer[8];
  uint32_t cpus;
  int32_t device, logic_id;
  uint64_t offset;
  CALL(rtGetSocVersion, name, sizeof name);
  CALL(rtGetSocSpec, "SoCInfo", "vector_core_cnt", cores, sizeof cores);
  CALL(rtGetSocSpec, "AICoreSpec", "ub_size", buffer, sizeof buffer);
  CALL(rtGetAiCpuCount, &cpus);
  CALL(aclrtGetDevice, &device);
  CALL(rtGetLogicDevIdByUserDevId, device, &logic_id);
  std::printf("%s %s %s %u %d\n", name, cores, buffer, cpus, logic_id);
  CALL(rtGetL2CacheOffset, 0, &offset);
  CALL(rtMemset, reinterpret_cast<char*>(cell) + offset, 8, 1, 2);
  show();
}

void by_stub() {
  static char stub;
  rtDevBinary_t description = binary();
  void* handle;
  int64_t arguments[] = {reinterpret_cast<int64_t>(cell), 17};
  CALL(rtDevBinaryRegister, &description, &handle);
  CALL(rtFunctionRegister, handle, &stub, "any name", "fill", 0);
  std::printf("%d\n", TRY(rtFunctionRegister, handle, &stub, "another", "spin", 0));
  CALL(rtKernelLaunch, &stub, 1, arguments, sizeof arguments, nullptr, stream);
  show();
  CALL(rtDevBinaryUnRegister, handle);
  std::printf("%d\n", TRY(rtKernelLaunch, &stub, 1, arguments, sizeof arguments, nullptr, stream));
}

void by_key() {
  rtDevBinary_t description = binary();
  void* handle;
  CALL(rtRegisterAllKernel, &description, &handle);
  int64_t arguments[] = {reinterpret_cast<int64_t>(cell), 0, 20};
  rtArgsEx_t info{arguments, nullptr, sizeof arguments, 8, 16, 0, 1, 0, {}};
  rtTaskCfgInfo_t config{};
  for (uint64_t key : {1UL, 10000000000000000001UL}) {
    CALL(rtKernelLaunchWithHandleV2, handle, key, 1, &info, nullptr, stream, &config);
    show();
  }
  std::printf("%d\n", TRY(rtKernelLaunchWithHandleV2, handle, 2, 1, &info, nullptr, stream, &config));
}

void on_cpus() {
  rtLoadBinaryOption_t option{RT_LOAD_BINARY_OPT_CPU_KERNEL_MODE, {1}};
  rtLoadBinaryConfig_t config{&option, 1};
  rtBinHandle library;
  rtFuncHandle function;
  CALL(rtsBinaryLoadFromFile, cpu_library, &config, &library);
  CALL(rtsFuncGetByName, library, "AccumulateOp", &function);
  struct Arguments {
    int64_t *out, *pointer, value;
    char file[16], symbol[16];
  } arguments{cell, nullptr, 5, "libcpu.so", "Accumulate"};
  rtHostInputInfo_t input{offsetof(Arguments, pointer), offsetof(Arguments, value)};
  rtCpuKernelArgs_t info{};
  info.baseArgs = {
      &arguments, &input, nullptr, sizeof arguments, 1, 0, offsetof(Arguments, file), offsetof(Arguments, symbol),
      false,      0,      0};
  CALL(rtsLaunchCpuKernel, function, 1, stream, nullptr, &info);
  show();
  CALL(rtAicpuKernelLaunchExWithArgs, KERNEL_TYPE_AICPU_KFC, "Sum", 1, &info.baseArgs, nullptr, stream, 0);
  show();
  rtPlaceHolderInfo_t placeholder{input.addrOffset, input.dataOffset};
  CALL(rtsLaunchKernelWithHostArgs, function, 1, stream, nullptr, &arguments, sizeof arguments, &placeholder, 1);
  show();
}

void in_a_capture() {
  rtStream_t side;
  aclmdlRI graph;
  aclmdlRICaptureStatus status;
  void* source;
  int64_t value = 33;
  CALL(rtStreamCreate, &side, 0);
  CALL(rtMalloc, &source, 8, RT_MEMORY_HBM, 0);
  CALL(aclmdlRICaptureBegin, stream, ACL_MODEL_RI_CAPTURE_MODE_GLOBAL);
  CALL(aclmdlRICaptureGetInfo, stream, &status, &graph);
  capturing = true;
  std::printf("%d\n", copy(source, &value, RT_MEMCPY_HOST_TO_DEVICE));
  aclmdlRICaptureMode before = exchange_mode(ACL_MODEL_RI_CAPTURE_MODE_RELAXED);
  std::printf("%d\n", copy(source, &value, RT_MEMCPY_HOST_TO_DEVICE));
  CALL(rtStreamAddToModel, side, graph);
  if (may_copy()) CALL(rtMemcpyAsync, cell, 8, source, 8, RT_MEMCPY_DEVICE_TO_DEVICE, side);
  exchange_mode(before);
  CALL(aclmdlRICaptureEnd, stream, &graph);
  capturing = false;
  show();
  CALL(aclmdlRIExecuteAsync, graph, stream);
  show();
}

void report(rtExceptionInfo_t* info) {
  rtExceptionErrRegInfo_t* cores;
  uint32_t count;
  CALL(rtGetExceptionRegInfo, info, &cores, &count);
  const char* name = info->expandInfo.u.aicoreInfo.exceptionArgs.exceptionKernelInfo.kernelName;
  bool inside = cores->currentPC > cores->startPC && cores->currentPC < cores->startPC + 4096;
  std::printf("%s %u %u %d %d\n", name, count, cores->coreId, cores->coreType == RT_CORE_TYPE_AIV, inside);
}

void failing_core() {
  static char stub;
  rtDevBinary_t description = binary();
  void* handle;
  int64_t block = 5;
  CALL(aclrtExceptionInfoCallbackRegister, report);
  CALL(rtDevBinaryRegister, &description, &handle);
  CALL(rtFunctionRegister, handle, &stub, "fail_on", "fail_on", 0);
  CALL(rtKernelLaunch, &stub, 8, &block, sizeof block, nullptr, stream);
  std::printf("%d\n", TRY(rtStreamSynchronize, stream));
}

}  // namespace

int main(int, char** argv) {
  std::ifstream file(argv[2], std::ios::binary);
  binary_bytes.assign(std::istreambuf_iterator<char>(file), {});
  cpu_library = argv[3];
  CALL(rtSetDevice, 0);
  CALL(rtStreamCreate, &stream, RT_STREAM_PRIORITY_DEFAULT);
  CALL(rtMalloc, reinterpret_cast<void**>(&cell), 8, RT_MEMORY_HBM | RT_MEMORY_POLICY_HUGE_PAGE_FIRST, 0);
  CALL(rtMemset, cell, 8, 0, 8);
  std::map<std::string, void (*)()>{
      {"chip", chip},       {"by_stub", by_stub},           {"by_key", by_key},
      {"on_cpus", on_cpus}, {"in_a_capture", in_a_capture}, {"failing_core", failing_core}}
      .at(argv[1])();
  CALL(rtStreamDestroy, stream);
  CALL(rtFree, cell);
}
