// Prints memory. The engine tells from a pointer which memory it is in.
#pragma once

#include "foothill/positions.h"
#include "utils/debug/asc_printf.h"

namespace foothill {

template <class T>
FOOTHILL_INLINE void dump(const char* name, abi::Operand source, uint32_t description, uint32_t count,
                          uint32_t dims = 0, const uint32_t* shape = nullptr) {
  if (!kPrints<void, T>) return;
  abi::Dump dump{source, type_of<std::remove_cv_t<T>>, abi::Dump::Style::kCard, description, count, dims};
  for (uint32_t dim = 0; dim < dims && dim < std::extent_v<decltype(dump.shape)>; ++dim) dump.shape[dim] = shape[dim];
  issue(name, dump);
}

template <class T>
FOOTHILL_INLINE void dump(const char* name, T* source, uint32_t description, uint32_t count) {
  dump<T>(name, abi::Operand{reinterpret_cast<uint64_t>(source), 0, abi::Memory::GM}, description, count);
}

}  // namespace foothill

template <class T>
FOOTHILL_INLINE void asc_dump(T* input, uint32_t desc, uint32_t dump_size) {
  foothill::dump("asc_dump", input, desc, dump_size);
}
template <class T>
FOOTHILL_INLINE void asc_dump_gm(T* input, uint32_t desc, uint32_t dump_size) {
  foothill::dump("asc_dump_gm", input, desc, dump_size);
}
template <class T>
FOOTHILL_INLINE void asc_dump_ubuf(T* input, uint32_t desc, uint32_t dump_size) {
  foothill::dump("asc_dump_ubuf", input, desc, dump_size);
}
template <class T>
FOOTHILL_INLINE void asc_dump_l1buf(T* input, uint32_t desc, uint32_t dump_size) {
  foothill::dump("asc_dump_l1buf", input, desc, dump_size);
}
template <class T>
FOOTHILL_INLINE void asc_dump_cbuf(T* input, uint32_t desc, uint32_t dump_size) {
  foothill::dump("asc_dump_cbuf", input, desc, dump_size);
}
