// Products of 16-bit and narrower types are exact in float, so only those of floats depend on the CPU's having FMA.
#if defined(__clang__)
#pragma clang fp contract(fast)
#else
#pragma GCC optimize("fp-contract=fast")
#endif
#if defined(__AVX512F__) && !defined(__clang__)
#pragma GCC target("prefer-vector-width=512")
#endif

#include "cube/panels.h"

#include <algorithm>
#include <type_traits>

#include "core/numbers.h"
#include "cube/transpose.h"

namespace foothill::engine::cube {
namespace {

// A tile of sums must fit into about half of the CPU's vector registers.
#if defined(__AVX512F__)
constexpr int kLanes = 16, kTileRows = 8, kTilePanels = 2;
#elif defined(__AVX__)
constexpr int kLanes = 8, kTileRows = 4, kTilePanels = 1;
#elif defined(__aarch64__)
constexpr int kLanes = 4, kTileRows = 4, kTilePanels = 1;
#else
constexpr int kLanes = 4, kTileRows = 2, kTilePanels = 1;
#endif
constexpr int kSide = 16, kSliceVectors = kSide / kLanes;

using Floats = float __attribute__((vector_size(4 * kLanes), may_alias));
using Integers = int32_t __attribute__((vector_size(4 * kLanes), may_alias));
using Bits = uint32_t __attribute__((vector_size(4 * kLanes), may_alias));

void add(float* sums, Floats product) { *reinterpret_cast<Floats*>(sums) += product; }

// Integer sums saturate.
void add(int32_t* sums, Floats product) {
  Integers& old = *reinterpret_cast<Integers*>(sums);
  Integers more = __builtin_convertvector(product, Integers), sum = (Integers)((Bits)old + (Bits)more);
  old = ((old ^ sum) & (more ^ sum)) < 0 ? (old >> 31) ^ INT32_MAX : sum;
}

template <int kPanels, class Sum>
void multiply_tile(Sum* sums, uint64_t sums_pitch, const Slice* left, int first_row, const Slice* right,
                   uint64_t right_pitch, uint64_t depth) {
  constexpr int kVectors = kPanels * kSliceVectors;
  Floats tile[kTileRows][kVectors] = {};
  for (uint64_t k = 0; k < depth; ++k) {
#pragma GCC unroll 8
    for (int row = 0; row < kTileRows; ++row) {
#pragma GCC unroll 4
      for (int vector = 0; vector < kVectors; ++vector) {
        const auto* slice = reinterpret_cast<const Floats*>(right + vector / kSliceVectors * right_pitch + k);
        tile[row][vector] += left[k].lanes[first_row + row] * slice[vector % kSliceVectors];
      }
    }
  }
#pragma GCC unroll 8
  for (int row = 0; row < kTileRows; ++row) {
#pragma GCC unroll 4
    for (int vector = 0; vector < kVectors; ++vector) {
      Sum* start = sums + vector / kSliceVectors * sums_pitch + (first_row + row) * kSide;
      add(start + vector % kSliceVectors * kLanes, tile[row][vector]);
    }
  }
}

// Takes `depth` in stretches that stay in the CPU's first cache. Their integer sums stay below 2^24, and so exact.
template <class Sum>
void multiply(Sum* sums, const Panels& left, const Panels& right, uint64_t depth) {
  constexpr uint64_t kStretch = 128;
  uint64_t sums_pitch = left.count * kSide * kSide;
  for (uint64_t k = 0; k < depth; k += kStretch) {
    for (uint64_t column = 0; column < right.count; column += kTilePanels) {
      auto tile = column + kTilePanels <= right.count ? multiply_tile<kTilePanels, Sum> : multiply_tile<1, Sum>;
      for (uint64_t row = 0; row < left.count * kSide; row += kTileRows) {
        tile(sums + column * sums_pitch + row / kSide * kSide * kSide, sums_pitch, left.at(row / kSide) + k,
             row % kSide, right.at(column) + k, right.pitch, std::min(kStretch, depth - k));
      }
    }
  }
}

template <class T>
void unpack(Slice* to, const char* fractal) {
  constexpr int kDepth = 32 / sizeof(T);
  alignas(64) float lines[kSide * kDepth];
  const T* elements = reinterpret_cast<const T*>(fractal);
  if constexpr (std::is_same_v<T, half>) {
    widen(lines, elements, kSide * kDepth);
  } else {
    for (int at = 0; at < kSide * kDepth; ++at) lines[at] = Lane<T>::widen(elements[at]);
  }
  transpose<float, kSide, kDepth>(reinterpret_cast<float*>(to), lines);
}

void unpack_nibbles(Slice* to, const char* fractal) {
  int8_t pairs[32 * kSide];
  transpose<int8_t, kSide, 32>(pairs, reinterpret_cast<const int8_t*>(fractal));
  for (int k = 0; k < 32; ++k) {
    for (int lane = 0; lane < kSide; ++lane) {
      int pair = pairs[k * kSide + lane];
      to[2 * k].lanes[lane] = ((pair & 0xf) ^ 8) - 8, to[2 * k + 1].lanes[lane] = pair >> 4;
    }
  }
}

}  // namespace

Unpack unpacker(abi::Type type) {
  switch (type) {
    case abi::Type::kInt4: return unpack_nibbles;
    case abi::Type::kInt8: return unpack<int8_t>;
    case abi::Type::kHalf: return unpack<half>;
    case abi::Type::kBfloat16: return unpack<bfloat16_t>;
    default: return unpack<float>;
  }
}

// Two weights stand for four. The first one's index counts from the first of them, and the second's from the second.
void unpack_sparse(Slice* to, const char* fractal, const uint8_t* indices) {
  std::fill_n(to, 64, Slice{});
  for (int at = 0; at < kSide * 32; ++at) {
    int lane = at / 32, weight = at % 32, index = indices[at / 4] >> at % 4 * 2 & 3;
    to[weight / 2 * 4 + (weight % 2 + index) % 4].lanes[lane] += static_cast<int8_t>(fractal[at]);
  }
}

void round_to_hf32(const Panels& panels, bool ties_away, uint32_t fraction_bits) {
  uint32_t dropped = 23 - fraction_bits, unit = 1 << dropped;
  for (Slice* slice = panels.slices; slice < panels.at(panels.count); ++slice) {
    for (float& lane : slice->lanes) {
      uint32_t bits = bit_cast<uint32_t>(lane), bias = unit / 2 - 1 + (ties_away | (bits >> dropped & 1));
      lane = lane == lane ? bit_cast<float>((bits + bias) & -unit) : lane;
    }
  }
}

void multiply_add(float* sums, const Panels& left, const Panels& right, uint64_t depth) {
  multiply(sums, left, right, depth);
}

void multiply_add(int32_t* sums, const Panels& left, const Panels& right, uint64_t depth) {
  multiply(sums, left, right, depth);
}

}  // namespace foothill::engine::cube
