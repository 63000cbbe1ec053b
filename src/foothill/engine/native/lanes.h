// The loops of the vector instructions, written so that the compiler vectorizes them.
#pragma once

#include <cstdint>
#include <cstring>

#include "foothill/abi.h"
#include "numbers.h"

namespace foothill::engine {

struct Arithmetic {
  // `b` is a tensor, or points to a scalar.
  void (*apply)(char* destination, const char* a, const char* b, uint64_t lanes) = nullptr;
  int tensor_count = 0;  // with the destination
  uint64_t lane_bytes = 0;
};

template <class Operation, class T, bool kScalar>
void apply(char* destination, const char* a, const char* b, uint64_t lanes) {
  T* results = reinterpret_cast<T*>(destination);
  const T *first = reinterpret_cast<const T*>(a), *second = reinterpret_cast<const T*>(b);
  const auto scalar = Lane<T>::widen(*second);
#pragma GCC ivdep  // on a card too, operands either coincide or are apart
  for (uint64_t lane = 0; lane < lanes; ++lane) {
    results[lane] =
        Lane<T>::narrow(Operation::lane(Lane<T>::widen(first[lane]), kScalar ? scalar : Lane<T>::widen(second[lane])));
  }
}

template <class Operation, class T>
Arithmetic binary() {
  return {apply<Operation, T, false>, 3, sizeof(T)};
}

template <class Operation, class T>
Arithmetic scalar() {
  return {apply<Operation, T, true>, 2, sizeof(T)};
}

}  // namespace foothill::engine
