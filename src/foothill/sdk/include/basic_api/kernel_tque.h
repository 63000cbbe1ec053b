// Queues and plain buffers. The engine keeps their state, so that it can check each step.
#pragma once

#include "basic_api/kernel_tensor.h"

namespace AscendC {

using TEventID = int8_t;
using TBufHandle = uint8_t*;

constexpr TEventID INVALID_TEVENTID = -1;
constexpr int32_t QUE_MAX_EVENT = 8;

struct TQueConfig {
  bool nd2nz = false, nz2nd = false, scmBlockGroup = false;
  uint32_t bufferLen = 0, bufferNumber = 0, consumerSize = 0;
  TPosition consumer[8] = {};
  bool enableStaticEvtId = false, enableLoopQueue = false;
};

constexpr TQueConfig GetTQueConfig(int32_t mask) { return {(mask & 1) != 0, (mask & 2) != 0, (mask & 4) != 0}; }
constexpr TQueConfig GetTQueConfig(const TQueConfig* conf) { return *conf; }

}  // namespace AscendC

namespace foothill {

FOOTHILL_INLINE void require_range(const char* name, const char* field, int64_t value, int64_t least, int64_t most) {
  if (value < least || value > most) issue(name, abi::RequireRange{field, value, least, most});
}

// What a TBufHandle points to. The address and the count are only for a pool that the user writes.
struct PoolState {
  uint32_t id = 0, address = 0;
  uint8_t buffer_count = 0;
};

// The base of whatever InitBuffer takes. `Derived::recipe()` says what the engine is to make for it.
template <class Derived>
class BufferOwner {
 public:
  FOOTHILL_INLINE void InitStartBufHandle(AscendC::TBufHandle startBufhandle, uint8_t num, uint32_t len) {
    create("InitStartBufHandle", reinterpret_cast<PoolState*>(startBufhandle)->id, num, len, true);
  }
  template <class Pool>
  FOOTHILL_INLINE void InitBufHandle(Pool*, uint32_t index, AscendC::TBufHandle, uint32_t curPoolAddr, uint32_t len) {
    place("InitBufHandle", index, curPoolAddr, len);
  }

  FOOTHILL_INLINE void create(const char* name, uint32_t pool, uint32_t count, uint32_t bytes, bool placed_later) {
    abi::CreateQueue queue = Derived::recipe(count, bytes);
    queue.pool = pool;
    if (placed_later) queue.placement = abi::CreateQueue::Placement::kGiven;
    id_ = issue(name, queue).queue;
  }
  FOOTHILL_INLINE void place(const char* name, uint32_t index, uint64_t offset, uint64_t bytes) {
    issue(name, abi::PlaceBuffer{id_, index, offset, bytes});
  }

 protected:
  uint32_t id_ = 0;
};

}  // namespace foothill

namespace AscendC {

template <TPosition src, TPosition dst, int32_t depth, auto mask = 0>
class TQueBind : public foothill::BufferOwner<TQueBind<src, dst, depth, mask>> {
  using Step = foothill::abi::QueueStep;

 public:
  static constexpr bool isTQue = true;

  template <class T>
  FOOTHILL_INLINE LocalTensor<T> AllocTensor() {
    static_assert(depth != 0, "a queue of depth 0 works in place: call AllocTensor(tensor)");
    return {kPosition, foothill::engine.allocate(this->id_)};
  }
  template <class T>
  FOOTHILL_INLINE void AllocTensor(LocalTensor<T>& tensor) {
    static_assert(depth == 0, "only a queue of depth 0 works in place");
    tensor = {kPosition, foothill::engine.allocate(this->id_)};
  }

  template <class T>
  FOOTHILL_INLINE bool EnQue(const LocalTensor<T>& tensor) {
    foothill::engine.enqueue(this->id_, tensor.operand().buffer);
    return true;
  }
  template <TPosition srcUserPos, TPosition dstUserPos, class T>
  FOOTHILL_INLINE bool EnQue(const LocalTensor<T>& tensor) {
    between<srcUserPos, dstUserPos>("EnQue", Step::Action::kEnqueueBetween, tensor.operand().buffer);
    return true;
  }

  template <class T>
  FOOTHILL_INLINE LocalTensor<T> DeQue() {
    static_assert(depth != 0, "a queue of depth 0 works in place: call DeQue(tensor)");
    return {kPosition, foothill::engine.dequeue(this->id_)};
  }
  template <class T>
  FOOTHILL_INLINE void DeQue(LocalTensor<T>& tensor) {
    static_assert(depth == 0, "only a queue of depth 0 works in place");
    foothill::issue("DeQue", Step{Step::Action::kDequeueInPlace, this->id_, tensor.operand().buffer});
  }
  template <TPosition srcUserPos, TPosition dstUserPos, class T>
  FOOTHILL_INLINE LocalTensor<T> DeQue() {
    return {kPosition, between<srcUserPos, dstUserPos>("DeQue", Step::Action::kDequeueBetween, 0)};
  }

  template <class T>
  FOOTHILL_INLINE void FreeTensor(const LocalTensor<T>& tensor) {
    foothill::engine.release(this->id_, tensor.operand().buffer);
  }
  FOOTHILL_INLINE void FreeAllEvent() {
    static_assert(depth != 0, "a queue of depth 0 keeps its events");
    foothill::issue("FreeAllEvent", Step{Step::Action::kFreeEvents, this->id_});
  }

  FOOTHILL_INLINE int32_t GetTensorCountInQue() { return count(foothill::abi::QueueState::kQueued); }
  FOOTHILL_INLINE bool HasTensorInQue() { return GetTensorCountInQue() > 0; }
  FOOTHILL_INLINE bool VacantInQue() { return GetTensorCountInQue() < depth; }
  FOOTHILL_INLINE bool HasIdleBuffer() { return count(foothill::abi::QueueState::kIdleBuffers) > 0; }

 private:
  friend class foothill::BufferOwner<TQueBind>;
  static constexpr TQueConfig kConfig = GetTQueConfig(mask);
  static constexpr TPosition kPosition = foothill::queue_position(src, dst);

  FOOTHILL_INLINE static foothill::abi::CreateQueue recipe(uint32_t num, uint32_t len) {
    using Queue = foothill::abi::CreateQueue;
    constexpr foothill::EventPipes pipes = foothill::queue_pipes(src, dst);
    static_assert(pipes.source != foothill::abi::Pipe::ALL, "this chip has no queue between these positions");
    static_assert(!kConfig.enableLoopQueue, "unsupported: Foothill lacks TQueConfig::enableLoopQueue");
    if (uint32_t stated = kConfig.bufferNumber) foothill::require_range("InitBuffer", "num", num, stated, stated);
    if (uint32_t stated = kConfig.bufferLen; stated != 0 && len != 0) {
      foothill::require_range("InitBuffer", "len", len, stated, stated);
    }
    constexpr Queue::Placement top =
        kConfig.scmBlockGroup ? Queue::Placement::kTopForAll : Queue::Placement::kTopForEach;
    return {0,
            {foothill::memory_of(kPosition), pipes.source, pipes.destination, depth},
            depth == 0 ? Queue::Kind::kInPlace : Queue::Kind::kQueue,
            dst == TPosition::TSCM ? top : Queue::Placement::kNext,
            num,
            len};
  }

  template <TPosition from, TPosition to>
  FOOTHILL_INLINE foothill::abi::Buffer between(const char* name, Step::Action action, uint32_t buffer) {
    constexpr auto valid = [](TPosition pos) { return pos == TPosition::GM || GetPhyType(pos) == Hardware::UB; };
    constexpr foothill::EventPipes pipes = foothill::queue_pipes(from, to);
    static_assert(depth != 0, "a queue of depth 0 takes no positions");
    static_assert(valid(from) && valid(to) && pipes.source != foothill::abi::Pipe::ALL,
                  "the positions must be in UB, or one of them GM");
    return foothill::issue(name, Step{action, this->id_, buffer, pipes.source, pipes.destination}).result;
  }

  FOOTHILL_INLINE int32_t count(foothill::abi::QueueState which) {
    static_assert(depth != 0, "a queue of depth 0 counts nothing");
    return foothill::engine.queue_state(this->id_, which);
  }
};

template <TPosition pos, int32_t depth, auto mask = 0>
class TQue : public TQueBind<foothill::queue_ends(pos).source, foothill::queue_ends(pos).destination, depth, mask> {};

template <TPosition pos, int32_t depth = 1, auto mask = 0>
using TSCM = TQueBind<pos, TPosition::TSCM, depth, mask>;

template <TPosition pos = TPosition::LCM>
class TBuf : public foothill::BufferOwner<TBuf<pos>> {
 public:
  static constexpr bool isTQue = false;

  template <class T>
  FOOTHILL_INLINE LocalTensor<T> Get() {
    return {pos, foothill::engine.sole_buffer(this->id_)};
  }
  template <class T>
  FOOTHILL_INLINE LocalTensor<T> Get(uint32_t len) {
    return GetWithOffset<T>(len, 0);
  }
  template <class T>
  FOOTHILL_INLINE LocalTensor<T> GetWithOffset(uint32_t size, uint32_t bufOffset) {
    foothill::abi::Buffer buffer = foothill::engine.sole_buffer(this->id_);
    buffer.offset += bufOffset, buffer.bytes = foothill::bytes_for<PrimT<T>>(size);
    return {pos, buffer};
  }

  // A TBuf can stand in for a queue, but orders nothing.
  template <class T>
  FOOTHILL_INLINE LocalTensor<T> AllocTensor() {
    return Get<T>();
  }
  template <class T>
  FOOTHILL_INLINE void EnQue(const LocalTensor<T>&) {}
  template <class T>
  FOOTHILL_INLINE LocalTensor<T> DeQue() {
    return Get<T>();
  }
  template <class T>
  FOOTHILL_INLINE void FreeTensor(const LocalTensor<T>&) {}

 private:
  friend class foothill::BufferOwner<TBuf>;

  FOOTHILL_INLINE static foothill::abi::CreateQueue recipe(uint32_t num, uint32_t len) {
    using Queue = foothill::abi::CreateQueue;
    return {0, {foothill::memory_of(pos), {}, {}, 0}, Queue::Kind::kTBuf, Queue::Placement::kNext, num, len};
  }
};

template <pipe_t src, pipe_t dst>
class TQueSync {
  static_assert(src != dst && src != PIPE_ALL && dst != PIPE_ALL, "TQueSync needs two different pipes");

 public:
  FOOTHILL_INLINE void SetFlag(TEventID id) { set_flag(src, dst, id); }
  FOOTHILL_INLINE void WaitFlag(TEventID id) { wait_flag(src, dst, id); }
};

}  // namespace AscendC
