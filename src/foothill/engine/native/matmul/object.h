// A Matmul object. settings.cpp fills it, job.cpp checks it, iteration.cpp and batches.cpp walk its tiles, and
// product.cpp and results.cpp compute and store each of them, on the cube core.
//
// The library's own buffers in L1 and L0 are reserved but not used, since a kernel cannot see into them.
#pragma once

#include <deque>
#include <optional>

#include "cube/fractals.h"
#include "cube/panels.h"
#include "foothill/abi/matmul.h"
#include "matmul/server.h"

namespace foothill::engine::matmul {

using abi::Type;
using cube::count_of;
using cube::element_bits;
using cube::kLines;
using cube::kSumBytes;
using cube::line_elements;
using Batches = abi::MatmulOptions::Batches;
using Format = abi::MatrixType::Format;
using Layout = abi::MatrixType::Layout;
using Schedule = abi::MatmulOptions::Schedule;

constexpr int64_t kMaxSize = INT32_MAX;

// A tensor on its way between UB and the cube core. A card passes it through the system's workspace.
struct Parcel {
  explicit Parcel(uint64_t size) : bytes(size), marks(size / 8 + 1), written(start(), marks.data(), false) {}
  Parcel(const Parcel&) = delete;

  uint64_t start() const { return reinterpret_cast<uint64_t>(bytes.data()); }

  std::vector<char> bytes;
  std::vector<uint8_t> marks;
  WrittenBits written;
};

// Later chips connect UB to the cube core, with an order of their own.
inline void require_parcels(Core& core, Origin origin) {
  if (core.arch() != 2201) core.fail("not_built", origin, {{"what", "a tensor in UB on this chip"}});
}

// A tensor as the cube core reaches it.
struct Place {
  explicit operator bool() const { return operand.memory != Memory::MAX; }
  Place after(uint64_t elements, Type type) const {
    Place rest = *this;
    rest.operand.address += elements * element_bits(type) / 8;
    return rest;
  }

  abi::Operand operand = abi::kNoOperand;  // its address counts from the parcel's start, if there is one
  std::shared_ptr<Parcel> parcel{};
  Origin origin{};  // the call that gave it
};

// A or B as it is stored. Its lines are the rows of A or the columns of B.
struct Matrix {
  uint64_t byte_at(uint64_t row, uint64_t column) const {
    uint64_t strip = line_elements(type);
    uint64_t element = nz ? (column / strip * pitch + row) * strip + column % strip : row * pitch + column;
    return element * element_bits(type) / 8;
  }

  Place place;
  Type type;
  bool nz, lines_are_rows;
  uint64_t pitch;  // the elements from row to row, or in NZ the rows of a strip
};

struct Sizes {
  int64_t m, n, k;
};

// One product of a single core's shape.
struct Job {
  Matrix a, b;
  Place bias;
  uint64_t m, n, k;
};

// What one Iterate computes.
struct Tile {
  uint64_t padded_height() const { return round_up(height, kLines); }
  uint64_t sum_bytes() const { return padded_height() * round_up(width, kLines) * kSumBytes; }

  uint64_t row, height, column, width, k, depth;
  bool skipped;  // by a triangular policy
};

// A tile in the layout of L0C.
struct Sums {
  bool written(uint64_t row, uint64_t column) const { return !tainted || !(rows[row] || columns[column]); }

  std::vector<cube::Slice> values;
  bool tainted = false;
  std::vector<bool> rows, columns;  // those that something never written went into
  Origin cause;
};

// Where a job's C goes.
struct Target {
  Place place;
  int argument;    // of the user's call
  uint64_t pitch;  // as a Matrix's
  bool sequential;
  Atomics::Operation atomic;
};

// A result that the cube core leaves in the workspace.
struct Delivery {
  Knowledge done;
  uint64_t address, count;
  uint64_t rows, row_bytes, pitch, local_pitch;
  bool fills_tensor;  // a card copies as much as the tensor holds
};

struct Matmul {
  // What a vector core keeps to itself until its next Iterate.
  enum Setting { kA, kB, kBias, kSingle, kSettingCount };

  const abi::MatmulTiling& tiling() const { return setup.tiling; }
  const abi::MatmulOptions& options() const { return setup.options; }
  Type sum_type() const { return element_bits(setup.a.type) <= 8 ? Type::kInt32 : Type::kFloat; }
  bool is_mdl() const { return options().schedule == Schedule::kMdl || options().schedule == Schedule::kSpecialMdl; }

  // The cube core's view of a call that the object's own core has made.
  Origin seen_by(const Core& cube, Origin origin) const { return as_served(cube, *owner, origin); }

  const Core* owner = nullptr;
  abi::OpenMatmul setup{};
  uint64_t l1_start = 0, l0c_start = 0;
  struct {
    int64_t m, n, ka, kb, c_pitch;
  } original{};
  Sizes single{};
  int64_t batches_a = 0, batches_b = 0;

  Place a, b, bias, indices, scales, workspace;
  bool a_transposed = false, b_transposed = false;
  std::optional<uint64_t> scalar, scale;
  uint64_t info = 0, data = 0;  // for the callbacks
  Origin unsent[kSettingCount], lost[kSettingCount], lost_by;

  Job job{};
  uint64_t next = 0;            // the number of the job's next tile
  std::optional<Tile> waiting;  // for GetTensorC
  Origin computed;
  Sums sums;
  std::deque<Delivery> deliveries;
  std::deque<Knowledge> answers;  // for WaitIterateAll and WaitIterateBatch
};

// Makes a new object for the number 0.
Matmul& find(Core& core, uint32_t& number);

// Checks all that was set, and describes the product.
Job begin_job(Core& core, Origin origin, Matmul& matmul);

// These name an entry of diagnoses/matmul.py.
inline void report_mistake(Core& core, Origin origin, const char* mistake, Origin other = {}) {
  core.report("matmul_mistake", origin, {{"mistake", mistake}}, other);
}

[[noreturn]] inline void fail_mistake(Core& core, Origin origin, const char* mistake, Origin other = {}) {
  core.fail("matmul_mistake", origin, {{"mistake", mistake}}, other);
}

// Bytes that the cube core has read.
struct Fetched {
  bool written(uint64_t offset, uint64_t bytes) const {
    return bits == nullptr || bits->all(Range{offset, offset + bytes}.shifted(reinterpret_cast<uint64_t>(start)));
  }

  const char* start;
  const WrittenBits* bits;  // null if all were written
};

// The rest runs on the cube core.
Fetched fetch(Core& core, Origin origin, const Matmul& matmul, const Place& place, const Spans& spans);
char* open_parcel(Core& core, Origin origin, const Matmul& matmul, const Place& place, const Spans& spans);
void compute(Core& core, Origin origin, Matmul& matmul, const Tile& tile, bool adds);
void store(Core& core, Origin origin, const Matmul& matmul, const Tile& tile, const Target& target);
void load_sums(Core& core, Origin origin, Matmul& matmul, const Tile& tile, const abi::Operand& l0c);
void leave_sums(Core& core, Origin origin, const Matmul& matmul, const Tile& tile, const abi::Operand& l0c);

inline const abi::MatmulCallbacks& callbacks_of(Core& cube, const Matmul& matmul) {
  return matmul.owner == &cube ? matmul.setup.callbacks : served_callbacks(cube, matmul.setup.place);
}

}  // namespace foothill::engine::matmul
