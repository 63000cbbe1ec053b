#include "worker/image.h"

#include <dlfcn.h>
#include <link.h>
#include <sys/mman.h>
#include <unistd.h>

#include <stdexcept>

extern "C" void* __tls_get_addr(size_t* index);  // gives a thread its copy on first use

namespace foothill::engine {

LoadedImage::LoadedImage(const char* path) : handle_(dlopen(path, RTLD_NOW | RTLD_LOCAL)) {
  exports_ = handle_ != nullptr ? static_cast<const abi::Image*>(dlsym(handle_, "foothill_image")) : nullptr;
  if (exports_ == nullptr) throw std::runtime_error(dlerror());
  if (exports_->engine_size > sizeof(abi::Engine)) throw std::runtime_error("a newer Foothill built it");
  exports_->bind(&engine_table());

  link_map* map = nullptr;
  dlinfo(handle_, RTLD_DI_LINKMAP, &map);
  base_ = map->l_addr;
  const auto* header = reinterpret_cast<const ElfW(Ehdr)*>(base_);
  const auto* programs = reinterpret_cast<const ElfW(Phdr)*>(base_ + header->e_phoff);
  for (const ElfW(Phdr)* program = programs; program != programs + header->e_phnum; ++program) {
    uint64_t start = base_ + program->p_vaddr;
    if (program->p_type == PT_LOAD) {
      segments_.push_back(
          {{start, start + program->p_memsz}, (program->p_flags & PF_W) != 0, (program->p_flags & PF_X) != 0});
    } else if (program->p_type == PT_TLS) {
      initial_block_locals_.assign(reinterpret_cast<const char*>(start), program->p_filesz);
      initial_block_locals_.resize(program->p_memsz);
    }
  }
}

bool LoadedImage::holds(Range range, bool writes) const {
  return std::any_of(segments_.begin(), segments_.end(), [&](const Segment& segment) {
    return segment.range.contains(range) && (segment.writable || !writes);
  });
}

void LoadedImage::allow_execution(bool allowed) const {
  for (const Segment& segment : segments_) {
    if (!segment.executable) continue;
    uint64_t start = segment.range.start & -uint64_t(getpagesize());
    mprotect(reinterpret_cast<void*>(start), segment.range.end - start, PROT_READ | (allowed ? PROT_EXEC : 0));
  }
}

// It runs none of the image's code, which a time limit may have disabled.
Range LoadedImage::block_locals() const {
  size_t index[2] = {};  // a module, and an offset into its thread-local variables
  dlinfo(handle_, RTLD_DI_TLS_MODID, &index[0]);
  auto start = reinterpret_cast<uint64_t>(__tls_get_addr(index));
  return {start, start + initial_block_locals_.size()};
}

}  // namespace foothill::engine
