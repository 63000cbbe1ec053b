// Matmul, and REGIST_MATMUL_OBJ, which gives each kind of core its part.
#pragma once

#include "adv_api/matmul/matmul_client.h"
#include "kernel_operator.h"

namespace foothill::matmul {

// REGIST_MATMUL_OBJ lists objects, and after each one perhaps a pointer to its tiling.
template <uint32_t place = 0, class Object, class... Rest>
FOOTHILL_INLINE void open_matmuls(Object& object, Rest&&... rest);

template <uint32_t place, class Object, class Next, class... Rest>
FOOTHILL_INLINE void open_one(Object& object, Next&& next, Rest&&... rest) {
  if constexpr (std::is_class_v<std::decay_t<Next>>) {
    object.open("REGIST_MATMUL_OBJ", nullptr, place), open_matmuls<place + 1>(next, rest...);
  } else {
    object.open("REGIST_MATMUL_OBJ", (const TCubeTiling*)next, place);
    if constexpr (sizeof...(rest) != 0) open_matmuls<place + 1>(rest...);
  }
}

template <uint32_t place, class Object, class... Rest>
FOOTHILL_INLINE void open_matmuls(Object& object, Rest&&... rest) {
  static_assert(place < abi::kMaxMatmuls, "a kernel can have at most 4 Matmul objects");
  if constexpr (sizeof...(rest) != 0) {
    open_one<place>(object, rest...);
  } else {
    object.open("REGIST_MATMUL_OBJ", nullptr, place);
  }
}

// Lasts as long as the scope of REGIST_MATMUL_OBJ. When it ends on each vector core, the cube core stops serving.
class MatmulSession {
 public:
  template <class First, class... Rest>
  FOOTHILL_INLINE MatmulSession(const volatile void* workspace, First& first, Rest&&... rest)
      : served_(First::kHasServer) {
    if (served_ && g_coreType == AscendC::AIV) issue("REGIST_MATMUL_OBJ", abi::JoinServer{});
    open_matmuls(first, rest...);
    if (!has_served()) return;
    abi::ServeMatmuls serve{reinterpret_cast<uint64_t>(workspace), {}};
    abi::MatmulCallbacks* next = serve.callbacks;
    list<First>(next), (list<std::decay_t<Rest>>(next), ...);
    issue("REGIST_MATMUL_OBJ", serve);
  }
  FOOTHILL_INLINE ~MatmulSession() {
    if (served_ && g_coreType == AscendC::AIV) issue("REGIST_MATMUL_OBJ", abi::LeaveServer{});
  }

  FOOTHILL_INLINE bool has_served() const { return served_ && g_coreType == AscendC::AIC; }

 private:
  template <class Argument>
  FOOTHILL_INLINE static void list(abi::MatmulCallbacks*& next) {
    if constexpr (std::is_class_v<Argument>) *next++ = callbacks_of(typename Argument::CallBack{});
  }

  bool served_;
};

}  // namespace foothill::matmul

#ifndef ASCENDC_CUBE_ONLY
#define FOOTHILL_MATMUL MatmulClient
#define REGIST_CUBE_OBJ(tpipe, workspace, ...)                                       \
  ::foothill::matmul::MatmulSession foothill_matmul_session(workspace, __VA_ARGS__); \
  if (foothill_matmul_session.has_served()) return;
#elif defined(__DAV_VEC__)
#define FOOTHILL_MATMUL MatmulImpl
#define REGIST_CUBE_OBJ(tpipe, workspace, ...) return
#else
#define FOOTHILL_MATMUL MatmulImpl
#define REGIST_CUBE_OBJ(tpipe, workspace, ...) ::foothill::matmul::open_matmuls(__VA_ARGS__)
#endif

#define REGIST_MATMUL_OBJ REGIST_CUBE_OBJ
#define REGIST_MATMUL_OBJ_STATIC REGIST_CUBE_OBJ

namespace AscendC {

template <class A_TYPE, class B_TYPE, class C_TYPE, class BIAS_TYPE = C_TYPE, const auto& MM_CFG = CFG_NORM,
          class MM_CB = MatmulCallBackFunc<>, MATMUL_POLICY_DEFAULT_OF(MatmulPolicy)>
using Matmul = FOOTHILL_MATMUL<A_TYPE, B_TYPE, C_TYPE, BIAS_TYPE, MM_CFG, MM_CB, MATMUL_POLICY>;

}  // namespace AscendC

#undef FOOTHILL_MATMUL
