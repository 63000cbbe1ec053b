// TPipe and its queues. The engine keeps their state, so that it can check each step.
#pragma once

#include "basic_api/kernel_tensor.h"

namespace AscendC {

using TEventID = int8_t;
class TPipe;

template <TPosition src, TPosition dst, int32_t depth, auto mask = 0>
class TQueBind {
  static_assert(depth > 0, "unsupported: Foothill lacks the in-place queue of depth 0");

 public:
  template <class T>
  FOOTHILL_INLINE LocalTensor<T> AllocTensor() {
    return {kPosition, foothill::engine.allocate(id_)};
  }
  template <class T>
  FOOTHILL_INLINE bool EnQue(const LocalTensor<T>& tensor) {
    foothill::engine.enqueue(id_, tensor.operand().buffer);
    return true;
  }
  template <class T>
  FOOTHILL_INLINE LocalTensor<T> DeQue() {
    return {kPosition, foothill::engine.dequeue(id_)};
  }
  template <class T>
  FOOTHILL_INLINE void FreeTensor(const LocalTensor<T>& tensor) {
    foothill::engine.release(id_, tensor.operand().buffer);
  }

  FOOTHILL_INLINE int32_t GetTensorCountInQue() {
    return foothill::engine.queue_state(id_, foothill::abi::QueueState::kQueued);
  }
  FOOTHILL_INLINE bool HasTensorInQue() { return GetTensorCountInQue() > 0; }
  FOOTHILL_INLINE bool VacantInQue() { return GetTensorCountInQue() < depth; }
  FOOTHILL_INLINE bool HasIdleBuffer() {
    return foothill::engine.queue_state(id_, foothill::abi::QueueState::kIdleBuffers) > 0;
  }

 private:
  friend class TPipe;
  static constexpr foothill::QueueRoute kRoute = foothill::queue_route(src, dst);
  static constexpr TPosition kPosition = kRoute.position;
  static_assert(kPosition != TPosition::MAX, "unsupported: Foothill lacks a queue between these positions");

  uint32_t id_ = 0;
};

template <TPosition pos, int32_t depth, auto mask = 0>
class TQue : public TQueBind<foothill::queue_route(pos).source, foothill::queue_route(pos).destination, depth, mask> {};

template <TPosition pos = TPosition::LCM>
class TBuf {
 public:
  template <class T>
  FOOTHILL_INLINE LocalTensor<T> Get() {
    return {pos, foothill::engine.sole_buffer(id_)};
  }
  template <class T>
  FOOTHILL_INLINE LocalTensor<T> Get(uint32_t len) {
    return GetWithOffset<T>(len, 0);
  }
  template <class T>
  FOOTHILL_INLINE LocalTensor<T> GetWithOffset(uint32_t size, uint32_t bufOffset) {
    LocalTensor<T> tensor = Get<uint8_t>()[bufOffset].template ReinterpretCast<T>();
    tensor.SetSize(size);
    return tensor;
  }

 private:
  friend class TPipe;
  uint32_t id_ = 0;
};

class TPipe {
 public:
  FOOTHILL_INLINE TPipe() { current = this; }
  FOOTHILL_INLINE ~TPipe() { Destroy(); }
  FOOTHILL_INLINE void Destroy() { foothill::engine.reset_pipe(); }
  FOOTHILL_INLINE void Reset() { foothill::engine.reset_pipe(); }

  template <TPosition src, TPosition dst, int32_t depth, auto mask>
  FOOTHILL_INLINE bool InitBuffer(TQueBind<src, dst, depth, mask>& que, uint8_t num, uint32_t len) {
    constexpr foothill::QueueRoute route = foothill::queue_route(src, dst);
    const foothill::abi::QueueShape shape{foothill::memory_of(route.position), route.producer, route.consumer, depth};
    que.id_ = foothill::engine.create_queue(&shape, num, len);
    return true;
  }
  template <TPosition pos>
  FOOTHILL_INLINE bool InitBuffer(TBuf<pos>& buf, uint32_t len) {
    const foothill::abi::QueueShape shape{foothill::memory_of(pos), {}, {}, 0};
    buf.id_ = foothill::engine.create_queue(&shape, 1, len);
    return true;
  }

  FOOTHILL_INLINE TEventID FetchEventID(HardEvent event) { return event_id(Action::kPeek, event); }
  template <HardEvent event>
  FOOTHILL_INLINE TEventID FetchEventID() {
    return event_id(Action::kPeek, event);
  }
  template <HardEvent event>
  FOOTHILL_INLINE TEventID AllocEventID() {
    return event_id(Action::kTake, event);
  }
  template <HardEvent event>
  FOOTHILL_INLINE void ReleaseEventID(TEventID id) {
    event_id(Action::kRelease, event, id);
  }

  static inline __BLOCK_LOCAL__ TPipe* current = nullptr;

 private:
  using Action = foothill::abi::EventAction;

  FOOTHILL_INLINE static TEventID event_id(Action action, HardEvent event, TEventID id = 0) {
    return foothill::engine.event_id(action, foothill::pipes_of(event).source, foothill::pipes_of(event).destination,
                                     id);
  }
};

}  // namespace AscendC

FOOTHILL_INLINE AscendC::TPipe* GetTPipePtr() { return AscendC::TPipe::current; }

namespace AscendC {
using ::GetTPipePtr;
}
