#pragma once

#include <utility>

namespace AscendC::Std {

using std::declval, std::forward, std::move;
using std::index_sequence, std::integer_sequence, std::make_index_sequence, std::make_integer_sequence;

}  // namespace AscendC::Std
