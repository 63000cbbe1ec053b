// The contract between a kernel image and the engine that runs it.
//
// Users store images, so nothing here ever changes: a release may only append to Engine and to the enums.
#pragma once

#include <cstdint>

#include "foothill/hardware.h"

namespace foothill::abi {

struct Operand {
  uint64_t address;  // in GM, or else an offset into the core's memory
  uint32_t buffer;   // the TPipe buffer that the tensor came from, or 0; in GM, the CacheRwMode that bypasses L2
  Memory memory;
};

struct Copy {
  enum class Form : uint8_t { kCount, kBlocks, kPadded };

  const char* name;
  Operand destination, source;
  Form form;
  uint32_t element_bytes;
  // In the units of the caller's parameters, so that a finding can quote them.
  uint64_t block_count, block_length, source_gap, destination_gap;
  bool pad_with_value;
  uint8_t left_padding, right_padding;
  uint64_t padding_value;
};

struct Vector {
  enum class Form : uint8_t { kCount, kLeadingLanes, kLaneBits };
  struct Strides {
    uint16_t block, repeat;  // in blocks of 32 bytes
  };

  const char* name;
  uint32_t opcode;
  Type type;
  Operand operands[3];  // the destination, then the sources
  uint64_t scalar;
  Form form;
  uint64_t lanes[2];  // a count, or a mask with its low word first
  uint32_t repeats;
  Strides strides[3];
};

struct QueueShape {
  Memory memory;
  Pipe producer, consumer;
  uint32_t depth;
};

struct Buffer {
  uint32_t id, offset, bytes;
};

enum class Register : uint32_t { kBlockIndex, kBlockCount, kSubBlockIndex, kSubBlockCount, kTaskRatio, kTilingKey };
enum class QueueState : uint32_t { kQueued, kIdleBuffers };
enum class EventAction : uint32_t { kPeek, kTake, kRelease };

struct Printed {
  enum class Kind : uint8_t { kSigned, kUnsigned, kReal, kPointer };

  Kind kind;
  uint64_t bits;  // a real is a double
};

// The engine takes the return address of each call as the place of the instruction.
struct Engine {
  uint64_t stack_mask;  // two addresses are on the same stack if they agree in these bits
  void (*load)(uint64_t address, uint64_t size, uint64_t alignment, const void* pc);
  void (*store)(uint64_t address, uint64_t size, uint64_t alignment, const void* pc);
  void (*trap)(const char* failed_assertion, const void* pc);
  void (*print)(const char* format, const Printed* arguments, uint32_t count);
  int64_t (*read_register)(Register which);
  uint64_t (*local_base)(Memory memory);
  void (*scalar)(const char* name, const Operand* operand, void* value, uint32_t size, bool writes);
  void (*copy)(const Copy* instruction);
  void (*vector)(const Vector* instruction);
  void (*set_flag)(Pipe source, Pipe destination, int32_t id);
  void (*wait_flag)(Pipe source, Pipe destination, int32_t id);
  void (*barrier)(Pipe pipe);
  int32_t (*event_id)(EventAction action, Pipe source, Pipe destination, int32_t id);
  void (*reset_pipe)();
  void (*reserve_static)(Memory memory, uint64_t offset, uint64_t bytes);
  uint32_t (*create_queue)(const QueueShape* shape, uint32_t buffer_count, uint64_t bytes);
  Buffer (*sole_buffer)(uint32_t queue);
  Buffer (*allocate)(uint32_t queue);
  void (*enqueue)(uint32_t queue, uint32_t buffer);
  Buffer (*dequeue)(uint32_t queue);
  void (*release)(uint32_t queue, uint32_t buffer);
  uint32_t (*queue_state)(uint32_t queue, QueueState which);
  void (*poll)(uint64_t address, uint64_t size, uint64_t alignment, const void* pc);  // a volatile load
  // Runs one of the instructions in abi/. Each is a struct with an opcode, and may grow by fields beyond its size.
  void (*execute)(uint32_t opcode, const char* name, void* instruction, uint64_t size);
  void (*post)(uint64_t address, uint64_t size, uint64_t alignment, const void* pc);  // a volatile store
};

struct Parameter {
  uint32_t offset, size;
};

struct Kernel {
  const char* signature;  // the same text in the host's pass
  void (*entry)(const char* arguments);
  uint32_t cube_cores, vector_cores;  // for each block
  uint32_t parameter_count;
  const Parameter* parameters;
};

// Each image exports one of these as `foothill_image`, and nothing else.
struct Image {
  uint64_t engine_size;  // how much of Engine the image may use
  const Kernel* const* kernels_begin;
  const Kernel* const* kernels_end;
  void (*bind)(const Engine* engine);
  void (*begin_block)(int64_t index, int64_t count);
};

}  // namespace foothill::abi
