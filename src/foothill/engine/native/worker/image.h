// A kernel image that has been loaded into this process.
#pragma once

#include <string>
#include <vector>

#include "core/range_map.h"
#include "foothill/abi.h"

namespace foothill::engine {

class LoadedImage {
 public:
  // Throws std::runtime_error if the file is no image that this engine can run.
  explicit LoadedImage(const char* path);

  const abi::Image& exports() const { return *exports_; }
  uint64_t base() const { return base_; }

  // Whether a kernel may touch these bytes because they are the image's own constants or variables.
  bool holds(Range range, bool writes) const;

  void allow_execution(bool allowed) const;

  // The image's __BLOCK_LOCAL__ variables are thread-local ones that the cores of a thread take turns in.
  Range block_locals() const;  // those of the calling thread
  const std::string& initial_block_locals() const { return initial_block_locals_; }

 private:
  struct Segment {
    Range range;
    bool writable, executable;
  };

  void* handle_;
  const abi::Image* exports_;
  uint64_t base_;
  std::vector<Segment> segments_;
  std::string initial_block_locals_;
};

const abi::Engine& engine_table();

}  // namespace foothill::engine
