// Frameworks call us while they hold locks that the holder of the interpreter's lock may want, so we never take it.
// We need not: a thread's own frames stand still while it is in here, and they keep their code alive. They are read
// in place, with only those functions of Python that neither allocate nor count references.
#include "script.h"

#include <dlfcn.h>
#include <sys/prctl.h>
#include <sys/uio.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <cstdint>
#include <cstdio>
#include <cstring>
#include <functional>
#include <iterator>
#include <numeric>

namespace foothill::script {
namespace {

constexpr int kNone = -1;
constexpr int kMaxDepth = 1000;
constexpr int kType = 8;  // in every object

// Offsets in CPython's structs, which stay the same within a minor version.
struct Layout {
  int minor;
  int thread_frame, cframe_frame;  // 3.11 and 3.12 reach the frame through a second struct
  int frame_previous, frame_code, frame_instruction;
  int code_filename, code_instructions;
};

constexpr Layout kLayouts[] = {
    {9, 24, kNone, 24, 32, kNone, 104, kNone}, {10, 24, kNone, 24, 32, kNone, 104, kNone},
    {11, 56, 8, 48, 32, 56, 112, 184},         {12, 56, 0, 8, 0, 56, 112, 192},
    {13, 72, kNone, 8, 0, 56, 112, 200},       {14, 72, kNone, 8, 0, 56, 112, 208},
    {15, 72, kNone, 8, 0, 56, 112, 208},
};

template <class T>
T* symbol(const char* name) {
  return reinterpret_cast<T*>(dlsym(RTLD_DEFAULT, name));
}

// Null without Python, and for a version or a kind of build whose layout is another.
const Layout* find_layout() {
  auto* version = symbol<const char*()>("Py_GetVersion");
  bool unusual = symbol<void>("_Py_DecRefShared") || symbol<void>("_Py_NegativeRefcount");  // free-threaded, debug
  int minor;
  if (version == nullptr || unusual || std::sscanf(version(), "3.%d", &minor) != 1) return nullptr;
  for (const Layout& layout : kLayouts) {
    if (layout.minor == minor) return &layout;
  }
  return nullptr;
}

struct Python {
  const Layout* layout = find_layout();
  const void* code_type = symbol<void>("PyCode_Type");
  int (*is_running)() = symbol<int()>("Py_IsInitialized");
  char* (*this_thread)() = symbol<char*()>("PyGILState_GetThisThreadState");
  long (*copy_text)(char*, wchar_t*, long) = symbol<long(char*, wchar_t*, long)>("PyUnicode_AsWideChar");
  int (*line_of_frame)(char*) = symbol<int(char*)>("PyFrame_GetLineNumber");
  int (*line_of_instruction)(char*, int) = symbol<int(char*, int)>("PyCode_Addr2Line");
};

char* follow(char* object, int offset) {
  uintptr_t pointer;
  std::memcpy(&pointer, object + offset, sizeof pointer);
  return reinterpret_cast<char*>(pointer & ~uintptr_t{1});  // from 3.14 on, the lowest bit is a tag
}

// The user's own code is best. Failing that, a package is better than what it is built on.
enum class Author { kPlatform, kPackage, kUser };

Author author_of(const char* path) {
  auto has = [=](const char* part) { return std::strstr(path, part) != nullptr; };
  if (path[0] == '<') return has("<frozen ") || has("<shim>") ? Author::kPlatform : Author::kPackage;
  if (const char* packages = std::strstr(path, "-packages/")) {
    bool ours = std::strstr(packages, "-packages/acl/") != nullptr && has("/python/site-packages/acl/");
    bool torch = std::strstr(packages, "-packages/torch/") || std::strstr(packages, "-packages/torch_npu/");
    return ours || torch ? Author::kPlatform : Author::kPackage;
  }
  bool launcher = has("/bin/") && !has(".py");
  return launcher || has("/lib/python3") || has("/lib64/python3") ? Author::kPlatform : Author::kUser;
}

// As UTF-8, with the bytes that Python could not decode restored. `text` has room for four bytes a character.
void encode(const wchar_t* path, size_t length, char* text) {
  if (std::accumulate(path, path + length, 0, std::bit_or<>()) < 0x80)
    return void(*std::copy_n(path, length, text) = 0);
  for (const wchar_t* end = path + length; path != end; ++path) {
    uint32_t code = *path;
    int more = code >> 8 == 0xdc ? 0 : (code >= 0x80) + (code >= 0x800) + (code >= 0x10000);
    *text++ = (more ? 0xff80 >> more : 0) | code >> 6 * more;
    while (more--) *text++ = 0x80 | (code >> 6 * more & 0x3f);
  }
  *text = 0;
}

// For the frames of another thread, which may change under us. Null if the object is no longer there.
char* follow_warily(char* object, int offset) {
  char* pointer = nullptr;
  iovec copy{&pointer, sizeof pointer}, original{object + offset, sizeof pointer};
  process_vm_readv(getpid(), &copy, 1, &original, 1, 0);
  return follow(reinterpret_cast<char*>(&pointer), 0);
}

size_t describe(const Python& python, char* thread, char* (*follow)(char*, int), Author enough, char* text,
                size_t capacity) {
  if (thread == nullptr) return 0;
  const Layout& layout = *python.layout;
  char* frame = follow(thread, layout.thread_frame);
  if (layout.cframe_frame != kNone) frame = follow(frame, layout.cframe_frame);

  size_t length = 0;
  Author best = Author::kPlatform;
  for (int depth = 0; frame && best < enough && depth < kMaxDepth;
       ++depth, frame = follow(frame, layout.frame_previous)) {
    char* code = follow(frame, layout.frame_code);
    if (code == nullptr || follow(code, kType) != python.code_type) continue;
    wchar_t wide[512];
    char path[sizeof wide];
    encode(wide, std::max(0L, python.copy_text(follow(code, layout.code_filename), wide, std::size(wide) - 1)), path);
    if (Author author = author_of(path); author > best) {
      int line = layout.frame_instruction == kNone
                     ? python.line_of_frame(frame)
                     : python.line_of_instruction(
                           code, follow(frame, layout.frame_instruction) - code - layout.code_instructions);
      length = std::snprintf(text, capacity, "%s:%d", path, line);
      best = author;
    }
  }
  return length < capacity ? length : 0;
}

bool runs_backward_passes() {
  char name[16] = "";
  prctl(PR_GET_NAME, name);
  return std::strncmp(name, "pt_autograd", std::strlen("pt_autograd")) == 0;
}

}  // namespace

size_t describe_caller(bool faulted, bool nearest, char* text, size_t capacity) {
  static const Python python;
  static std::atomic<char*> principal;  // the latest thread to call from the user's code
  if (python.layout == nullptr || !python.is_running()) return 0;
  Author enough = nearest ? Author::kPackage : Author::kUser;
  size_t length = describe(python, python.this_thread(), follow, enough, text, capacity);
  if (length == 0 && (faulted || runs_backward_passes()))
    return describe(python, principal, follow_warily, enough, text, capacity);
  if (length != 0 && principal != python.this_thread() && !runs_backward_passes()) principal = python.this_thread();
  return length;
}

}  // namespace foothill::script
