// What the rest of the engine asks of a core's buffers and queues. Ids count from 1, so that 0 means "none".
#pragma once

#include "core/ordering.h"

namespace foothill::engine {

class Core;

// Checks an access to a core's memory against the buffer or the tensor that it goes through.
void check_buffer(Core& core, Origin origin, const abi::Operand& operand, Range hull, bool writes);

// At a block's end: settles what no destructor has.
void finish_queues(Core& core);

abi::Buffer sole_buffer(Core& core, Origin origin, uint32_t queue_id);
abi::Buffer allocate(Core& core, Origin origin, uint32_t queue_id);
void enqueue(Core& core, Origin origin, uint32_t queue_id, uint32_t buffer_id);
abi::Buffer dequeue(Core& core, Origin origin, uint32_t queue_id);
void release(Core& core, Origin origin, uint32_t queue_id, uint32_t buffer_id);
uint32_t count_buffers(Core& core, Origin origin, uint32_t queue_id, abi::QueueState which);

// Older images know one TPipe, and declare no tensors.
uint32_t create_queue(Core& core, Origin origin, const abi::QueueShape& shape, uint32_t buffer_count, uint64_t bytes);
void destroy_pipe(Core& core, Origin origin);
void reserve_static(Core& core, Origin origin, Memory memory, Range range);

}  // namespace foothill::engine
