// On dav-3510, an instruction's scalar may come before its tensor, and may itself be an element of a tensor.
#pragma once

#include "basic_api/kernel_struct_binary.h"
#include "basic_api/kernel_tensor.h"
#include "foothill/abi/dav_3510.h"

namespace foothill {

template <class T>
inline constexpr bool is_local_tensor = false;
template <class T>
inline constexpr bool is_local_tensor<AscendC::LocalTensor<T>> = true;

// The unsigned integer in place of a floating-point type.
template <class T, class Element = AscendC::PrimT<T>>
using Bits = std::conditional_t<std::is_same_v<Element, half>, uint16_t,
                                std::conditional_t<std::is_same_v<Element, float>, uint32_t, T>>;

template <class T, class Given>
FOOTHILL_INLINE T scalar_from(const char* name, int argument, const Given& given) {
  if constexpr (is_local_tensor<Given>) {
    static_assert(std::is_same_v<typename Given::PrimType, T>, "both sources must have one type");
    return from_bits<T>(issue(name, abi::ReadLane{type_of<T>, argument, given.operand()}).bits);
  } else {
    return static_cast<T>(given);
  }
}

template <class Tensor>
struct SortedSources {
  const Tensor& tensor;
  typename Tensor::PrimType scalar;
  bool scalar_first;
};

// `argument` is the place of `first` in the user's call.
template <const AscendC::BinaryConfig& config, class First, class Second>
FOOTHILL_INLINE auto sort_out(const char* name, const First& first, const Second& second, int argument = 1) {
  static_assert(is_local_tensor<First> || is_local_tensor<Second>, "one of the sources must be a LocalTensor");
  if constexpr (!is_local_tensor<First> || (is_local_tensor<Second> && config.scalarTensorIndex == 0)) {
    return SortedSources<Second>{second, scalar_from<typename Second::PrimType>(name, argument, first), true};
  } else {
    return SortedSources<First>{first, scalar_from<typename First::PrimType>(name, argument + 1, second), false};
  }
}

}  // namespace foothill
