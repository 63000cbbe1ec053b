// TPipe and TBufPool, which hand a core's memories out to queues.
#pragma once

#include "basic_api/kernel_tque.h"

namespace foothill {

// What a TPipe and a TBufPool have in common.
class Pool {
 public:
  template <class Queue>
  FOOTHILL_INLINE bool InitBuffer(Queue& que, uint8_t num, uint32_t len) {
    static_assert(Queue::isTQue, "a TBuf has one buffer: call InitBuffer(buf, len)");
    que.create("InitBuffer", pool_state.id, num, len, false);
    return true;
  }
  template <TPosition pos>
  FOOTHILL_INLINE bool InitBuffer(AscendC::TBuf<pos>& buf, uint32_t len) {
    buf.create("InitBuffer", pool_state.id, 1, len, false);
    return true;
  }

  template <class Part>
  FOOTHILL_INLINE bool InitBufPool(Part& bufPool, uint32_t len) {
    return carve(bufPool, len, 0);
  }
  template <class Part, class Shared>
  FOOTHILL_INLINE bool InitBufPool(Part& bufPool, uint32_t len, Shared& shareBuf) {
    static_assert(memory_of(Part::poolPos) == memory_of(Shared::poolPos), "the two pools must be in the same memory");
    return carve(bufPool, len, shareBuf.pool_state.id);
  }

  PoolState pool_state;

 private:
  template <class Part>
  FOOTHILL_INLINE bool carve(Part& part, uint32_t bytes, uint32_t shared) {
    abi::CarvePool carving{part.pool_state.id, pool_state.id, shared, memory_of(Part::poolPos), bytes};
    part.pool_state.address = issue("InitBufPool", carving).offset;
    return true;
  }
};

template <TPosition pos>
FOOTHILL_INLINE void open_pool(PoolState& state, uint32_t buffer_limit) {
  constexpr abi::Memory memory = memory_of(pos);
  static_assert(memory == abi::Memory::UB || memory == abi::Memory::L1, "a TBufPool must be in UB or L1");
  state = {issue("", abi::OpenPool{state.id, false, buffer_limit}).pool};
}

FOOTHILL_INLINE void close_pool(const char* name, PoolState& state, abi::ClosePool::How how) {
  issue(name, abi::ClosePool{state.id, how});
  state = {state.id};
}

}  // namespace foothill

// The members that a pool of the user's own builds its InitBuffer from.
#define EXTERN_IMPL_BUFPOOL(Class, position, buffer_limit)                                                           \
 public:                                                                                                             \
  static constexpr AscendC::TPosition poolPos = position;                                                            \
  static constexpr int bufIDSize = buffer_limit;                                                                     \
  static constexpr bool isTbufPool = true;                                                                           \
  FOOTHILL_INLINE ~Class() { foothill::close_pool("", pool_state, foothill::abi::ClosePool::How::kEndOfLife); }      \
  FOOTHILL_INLINE void Init() { foothill::open_pool<poolPos>(pool_state, bufIDSize); }                               \
  FOOTHILL_INLINE void Reset() { foothill::close_pool("Reset", pool_state, foothill::abi::ClosePool::How::kReset); } \
  AscendC::TBufHandle GetBufHandle(uint8_t) { return reinterpret_cast<AscendC::TBufHandle>(&pool_state); }           \
  void SetCurAddr(uint32_t curAddr) { pool_state.address = curAddr; }                                                \
  uint32_t GetCurAddr() { return pool_state.address; }                                                               \
  void SetCurBufSize(uint8_t curBufSize) { pool_state.buffer_count = curBufSize; }                                   \
  uint8_t GetCurBufSize() { return pool_state.buffer_count; }                                                        \
  foothill::PoolState pool_state;                                                                                    \
                                                                                                                     \
 private:                                                                                                            \
  friend class AscendC::TPipe

namespace AscendC {

struct DataCopyParams;

constexpr uint32_t defaultBufIDSize = 4;

template <TPosition pos, uint32_t bufIDSize = defaultBufIDSize>
class TBufPool : public foothill::Pool {
  using How = foothill::abi::ClosePool::How;

 public:
  static constexpr TPosition poolPos = pos;
  static constexpr bool isTbufPool = true;

  FOOTHILL_INLINE TBufPool() { foothill::open_pool<pos>(pool_state, bufIDSize); }
  FOOTHILL_INLINE ~TBufPool() { foothill::close_pool("", pool_state, How::kEndOfLife); }
  FOOTHILL_INLINE void Reset() { foothill::close_pool("Reset", pool_state, How::kReset); }
};

class TPipe : public foothill::Pool {
  using How = foothill::abi::ClosePool::How;
  using Action = foothill::abi::EventAction;

 public:
  FOOTHILL_INLINE TPipe() { InitSocState(), Init(); }
  FOOTHILL_INLINE ~TPipe() { foothill::close_pool("", pool_state, How::kEndOfLife); }

  FOOTHILL_INLINE void Init() {
    pool_state.id = foothill::issue("", foothill::abi::OpenPool{pool_state.id, true, kBufferLimit}).pool;
    current = this;
  }
  FOOTHILL_INLINE void Reset() { foothill::close_pool("Reset", pool_state, How::kReset), InitSocState(); }
  FOOTHILL_INLINE void Destroy() { foothill::close_pool("Destroy", pool_state, How::kDestroy); }
  FOOTHILL_INLINE void DestroyWithoutPipeAll() {
    foothill::close_pool("DestroyWithoutPipeAll", pool_state, How::kDestroyWithoutBarrier);
  }

  using Pool::InitBuffer;

  // Each buffer is given as a tuple of its address and its bytes.
  template <class Queue, class U, class V, class... Addrs>
  FOOTHILL_INLINE bool InitBuffer(Queue& que, const Std::tuple<U, V>& addr0, const Addrs&... addrs) {
    static_assert(Queue::isTQue, "a TBuf takes no address");
    que.create("InitBuffer", pool_state.id, 1 + sizeof...(addrs), 0, true);
    uint32_t index = 0;
    que.place("InitBuffer", index, Std::get<0>(addr0), Std::get<1>(addr0));
    (que.place("InitBuffer", ++index, Std::get<0>(addrs), Std::get<1>(addrs)), ...);
    return true;
  }

  template <TPosition pos, class T>
  FOOTHILL_INLINE LocalTensor<T> GetAbsAddr(int32_t offset, int32_t size) const {
    return LocalTensor<T>(pos, offset, size);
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

  // The SPM buffer is GM to spill tensors to. Its offsets count elements, as on a card; the manual says bytes.
  template <class T>
  FOOTHILL_INLINE void InitSpmBuffer(const GlobalTensor<T>& workspace, int32_t bufferSize) {
    spill_ = workspace.GetPhyAddr(0), spill_bytes_ = bufferSize;
  }
  template <class T>
  FOOTHILL_INLINE void WriteSpmBuffer(const LocalTensor<T>& writeBuffer, const DataCopyParams& copyParams,
                                      int32_t writeOffset = 0) {
    write_spill(writeBuffer, copyParams, writeOffset);
  }
  template <class T>
  FOOTHILL_INLINE void WriteSpmBuffer(const LocalTensor<T>& writeBuffer, int32_t writeSize, int32_t writeOffset = 0) {
    write_spill(writeBuffer, count_of(writeBuffer, writeSize), writeOffset);
  }
  template <class T>
  FOOTHILL_INLINE void ReadSpmBuffer(const LocalTensor<T>& readBuffer, const DataCopyParams& copyParams,
                                     int32_t readOffset = 0) {
    read_spill(readBuffer, copyParams, readOffset);
  }
  template <class T>
  FOOTHILL_INLINE void ReadSpmBuffer(const LocalTensor<T>& readBuffer, int32_t readSize, int32_t readOffset = 0) {
    read_spill(readBuffer, count_of(readBuffer, readSize), readOffset);
  }

  static inline __BLOCK_LOCAL__ TPipe* current = nullptr;

 private:
  static constexpr uint32_t kBufferLimit = 64;

  FOOTHILL_INLINE static TEventID event_id(Action action, HardEvent event, TEventID id = 0) {
    foothill::EventPipes pipes = foothill::pipes_of(event);
    return foothill::engine.event_id(action, pipes.source, pipes.destination, id);
  }

  template <HardEvent event>
  FOOTHILL_INLINE void order() {
    constexpr foothill::EventPipes pipes = foothill::pipes_of(event);
    TEventID id = FetchEventID<event>();
    foothill::engine.set_flag(pipes.source, pipes.destination, id);
    foothill::engine.wait_flag(pipes.source, pipes.destination, id);
  }

  template <class T>
  FOOTHILL_INLINE static uint32_t count_of(const LocalTensor<T>& tensor, int32_t size) {
    return size != 0 ? size : GetShapeSize(tensor.GetShapeInfo());
  }

  // The part of the SPM buffer that a copy of `amount`, a count or DataCopyParams, starts at.
  template <class T, class Amount>
  FOOTHILL_INLINE GlobalTensor<T> spill(const char* name, const Amount& amount, int32_t offset, bool writes) {
    int64_t end = offset * int64_t{sizeof(T)};
    if constexpr (std::is_integral_v<Amount>) {
      end += amount * sizeof(T);
    } else {
      int64_t gap = writes ? amount.dstStride : amount.srcStride;
      end += (amount.blockCount * (amount.blockLen + gap) - gap) * ONE_BLK_SIZE;
    }
    foothill::require_range(name, "the end of the copy in the SPM buffer", end, 0, spill_bytes_);
    GlobalTensor<T> part;
    part.SetGlobalBuffer(static_cast<T*>(spill_) + offset);
    return part;
  }

  template <class T, class Amount>
  FOOTHILL_INLINE void write_spill(const LocalTensor<T>& tensor, const Amount& amount, int32_t offset) {
    order<HardEvent::V_MTE3>(), order<HardEvent::MTE2_MTE3>();
    DataCopy(spill<T>("WriteSpmBuffer", amount, offset, true), tensor, amount);
    order<HardEvent::MTE3_MTE2>(), order<HardEvent::MTE3_V>();
  }

  template <class T, class Amount>
  FOOTHILL_INLINE void read_spill(const LocalTensor<T>& tensor, const Amount& amount, int32_t offset) {
    order<HardEvent::V_MTE2>();
    DataCopy(tensor, spill<T>("ReadSpmBuffer", amount, offset, false), amount);
    order<HardEvent::MTE2_V>(), order<HardEvent::MTE2_MTE3>();
  }

  void* spill_ = nullptr;
  int32_t spill_bytes_ = 0;
};

// All of UB that the TPipe has not handed out.
template <class T, TPosition pos>
FOOTHILL_INLINE bool PopStackBuffer(LocalTensor<T>& popLocal) {
  static_assert(GetPhyType(pos) == Hardware::UB, "PopStackBuffer takes a position in UB");
  using foothill::abi::DeclareTensor;
  uint32_t pool = TPipe::current != nullptr ? TPipe::current->pool_state.id : 0;
  DeclareTensor rest{DeclareTensor::Source::kRestOfPool, Hardware::UB, 0, 0, pool};
  popLocal = {pos, foothill::issue("PopStackBuffer", rest).result};
  return true;
}

}  // namespace AscendC

FOOTHILL_INLINE AscendC::TPipe* GetTPipePtr() { return AscendC::TPipe::current; }

namespace AscendC {
using ::GetTPipePtr;
}
