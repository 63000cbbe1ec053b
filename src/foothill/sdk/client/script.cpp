#include "script.h"

#include <dlfcn.h>
#include <link.h>

#include <algorithm>
#include <cstdio>
#include <cstring>
#include <vector>

namespace foothill::script {
namespace {

struct Range {
  uint64_t start, end;
};

int add_bridge(dl_phdr_info* module, size_t, void* ranges) {
  for (const char* name : {"/libffi", "/_ctypes.", "/_cffi_backend."}) {
    if (std::strstr(module->dlpi_name, name) == nullptr) continue;
    for (const auto* segment = module->dlpi_phdr; segment < module->dlpi_phdr + module->dlpi_phnum; ++segment) {
      uint64_t start = module->dlpi_addr + segment->p_vaddr;
      if (segment->p_flags & PF_X)
        static_cast<std::vector<Range>*>(ranges)->push_back({start, start + segment->p_memsz});
    }
  }
  return 0;
}

// A function of Python's stable ABI, so that one client serves every version, and programs without Python too.
template <class Result, class... Parameters>
struct Python {
  explicit Python(const char* name) : call(reinterpret_cast<Result (*)(Parameters...)>(dlsym(RTLD_DEFAULT, name))) {}
  Result (*const call)(Parameters...);
};

}  // namespace

bool is_bridge(uint64_t address) {
  static const auto* ranges = [] {
    auto* found = new std::vector<Range>;
    dl_iterate_phdr(add_bridge, found);
    return found;
  }();
  return std::any_of(ranges->begin(), ranges->end(),
                     [=](Range each) { return each.start <= address && address < each.end; });
}

size_t describe_caller(char* text, size_t capacity) {
  static const Python<void*> thread_state("PyGILState_GetThisThreadState"), current_frame("PyEval_GetFrame");
  static const Python<int> lock("PyGILState_Ensure");
  static const Python<void, int> unlock("PyGILState_Release");
  static const Python<int, void*> line_of("PyFrame_GetLineNumber");
  static const Python<void*, void*> code_of("PyFrame_GetCode"), encode("PyUnicode_EncodeFSDefault");
  static const Python<void*, void*, const char*> attribute("PyObject_GetAttrString");
  static const Python<const char*, void*> bytes_of("PyBytes_AsString");
  static const Python<void, void*> release("Py_DecRef");
  static const Python<void> clear_error("PyErr_Clear");
  if (code_of.call == nullptr || thread_state.call() == nullptr) return 0;

  size_t length = 0;
  int state = lock.call();
  if (void* frame = current_frame.call()) {
    void* code = code_of.call(frame);
    void* name = attribute.call(code, "co_filename");
    void* path = name ? encode.call(name) : nullptr;
    if (path) length = std::snprintf(text, capacity, "%s:%d", bytes_of.call(path), line_of.call(frame));
    if (!path) clear_error.call();
    for (void* object : {path, name, code}) release.call(object);
  }
  unlock.call(state);
  return length < capacity ? length : 0;
}

}  // namespace foothill::script
