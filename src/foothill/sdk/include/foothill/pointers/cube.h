// The cube's loads, its product, and the copies out of L0C.
#pragma once

#include "c_api/utils/union.h"
#include "foothill/abi/cube.h"
#include "foothill/pointers/control.h"
#include "foothill/pointers/copies.h"

namespace foothill::pointers {

template <Memory kTo, Memory kFrom, class T>
FOOTHILL_INLINE void load(Name name, T* dst, const T* src, uint16_t start_index, uint8_t repeat, uint16_t src_stride,
                          uint16_t dst_gap) {
  issue(name, abi::LoadFractals{in(kTo, name, dst, 0), in(kFrom, name, src, 1), type_of<T>, start_index, repeat,
                                src_stride, dst_gap, false, false});
}

template <Memory kTo, Memory kFrom, class T>
FOOTHILL_INLINE void load(Name name, T* dst, const T* src, uint16_t k_extension, uint16_t m_extension,
                          uint16_t k_start_pt, uint16_t m_start_pt, uint8_t stride_w, uint8_t stride_h,
                          uint8_t filter_w, uint8_t filter_h, uint8_t dilation_filter_w, uint8_t dilation_filter_h,
                          bool filter_size_w, bool filter_size_h, bool transpose, bool f_matrix_ctrl,
                          uint16_t channel_size) {
  abi::LoadWindows::Axis down{stride_h, filter_h + 256u * filter_size_h, dilation_filter_h};
  abi::LoadWindows::Axis across{stride_w, filter_w + 256u * filter_size_w, dilation_filter_w};
  issue(name, abi::LoadWindows{in(kTo, name, dst, 0), in(kFrom, name, src, 1), type_of<T>, channel_size, m_start_pt,
                               m_extension, k_start_pt, k_extension, down, across, transpose, false, f_matrix_ctrl});
}

template <class... Rest>
FOOTHILL_INLINE void fetch_to_l1(Name name, void* dst, const void* src, Rest... rest) {
  copy<Memory::L1, Memory::GM>(name, dst, src, rest...);
}

// As in the vendor's library, typed pointers choose fractals over bursts. It has no such form for 16-bit integers.
template <class T, class A, class B, class C, class D,
          class = std::enable_if_t<!std::is_void_v<T> && !std::is_same_v<T, int16_t> && !std::is_same_v<T, uint16_t>>>
FOOTHILL_INLINE void fetch_to_l1(Name name, T* dst, T* src, A base_idx, B repeat, C src_stride, D dst_gap) {
  load<Memory::L1, Memory::GM>(name, dst, src, base_idx, repeat, src_stride, dst_gap);
}

template <class T>
FOOTHILL_INLINE void fetch_as_nz(Name name, T* dst, const T* src, uint16_t nd_num, uint16_t n_value, uint16_t d_value,
                                 uint16_t src_nd_matrix_stride, uint16_t src_d_value, uint16_t dst_nz_c0_stride,
                                 uint16_t dst_nz_n_stride, uint16_t dst_nz_matrix_stride) {
  issue(name, abi::CopyNd2Nz{ends<Memory::L1, Memory::GM, T>(name, dst, src),
                             {nd_num, n_value, d_value, src_nd_matrix_stride, src_d_value, dst_nz_c0_stride,
                              dst_nz_n_stride, dst_nz_matrix_stride}});
}

template <Memory kTo, class T>
FOOTHILL_INLINE void load_transposed(Name name, T* dst, const T* src, uint16_t index_id, uint8_t repeat,
                                     uint16_t src_stride, uint16_t dst_gap, bool enable_addr_decrement,
                                     uint16_t dst_frac_gap) {
  issue(name, abi::LoadSquares{in(kTo, name, dst, 0), in(Memory::L1, name, src, 1), type_of<T>, index_id, repeat,
                               src_stride, dst_gap, dst_frac_gap, enable_addr_decrement});
}

FOOTHILL_INLINE void load_sparse(Name name, int8_t* dst, const int8_t* src, const int8_t* index, uint16_t start_index,
                                 uint8_t repeat) {
  issue(name, abi::LoadSparse{in(Memory::L0B, name, dst, 0), in(Memory::L1, name, src, 1),
                              in(Memory::L1, name, index, 2), start_index, repeat});
}

FOOTHILL_INLINE void load_bias(Name name, uint64_t dst, const void* src, uint16_t conv_control, uint16_t n_burst,
                               uint16_t len_burst, uint16_t source_gap, uint16_t dst_gap) {
  void* table = reinterpret_cast<void*>(dst);
  conv_control ? copy<Memory::BIAS, Memory::L1, float, half>(name, table, src, n_burst, len_burst, source_gap, dst_gap)
               : copy<Memory::BIAS, Memory::L1, float>(name, table, src, n_burst, len_burst, source_gap, dst_gap);
}

FOOTHILL_INLINE void load_scales(Name name, void* dst, const void* src, uint16_t n_burst, uint16_t len_burst,
                                 uint16_t src_gap_size, uint16_t dst_gap_size) {
  copy<Memory::FIXBUF, Memory::L1, uint64_t>(name, dst, src, n_burst, len_burst, src_gap_size, dst_gap_size);
}

// These two move `size` bytes, as the manual says. The vendor's code divides by 32 where a burst's unit is larger.
FOOTHILL_INLINE void load_bias(Name name, uint64_t dst, const void* src, uint32_t size) {
  load_bias(name, dst, src, 0, 1, (size + 63) / 64, 0, 0);
}
FOOTHILL_INLINE void load_scales(Name name, void* dst, const void* src, uint32_t size) {
  load_scales(name, dst, src, 1, (size + 127) / 128, 0, 0);
}

// The value's own bits are repeated, whatever the type of `dst`.
template <Memory kTo, class Value>
FOOTHILL_INLINE void fill(Name name, void* dst, Value value, asc_fill_value_config config) {
  static_assert(!std::is_floating_point_v<Value>, "pass a half, a bfloat16_t, or 32 bits as a uint32_t");
  using Bits = std::conditional_t<std::is_integral_v<Value>, uint32_t, Value>;
  issue(name, abi::FillMatrix{in(kTo, name, dst, 0), type_of<Bits>, uint32_t(config.repeat), uint32_t(config.blk_num),
                              uint32_t(config.dst_gap), uint32_t(bits_of(static_cast<Bits>(value)))});
}

// The vendor's union puts `l1_height` where its own SetFmatrix puts the width. This follows the names.
template <bool kRight>
FOOTHILL_INLINE void set_feature_map(Name name, asc_l13d_fmatrix_config map) {
  issue(name, abi::SetFeatureMap{map.l1_height, map.l1_width, map.padding_left_size, map.padding_right_size,
                                 map.padding_top_size, map.padding_bottom_size, kRight, false});
}

// Any type but one of 16 bits gives a byte.
template <class T>
FOOTHILL_INLINE void set_window_padding(Name name, T config) {
  uint32_t bits = bits_of(config);
  issue(name, abi::SetWindowPadding{sizeof(T) == 2 ? bits : bits << 8 | (bits & 0xff)});
}

FOOTHILL_INLINE void set_window_repeats(Name name, asc_load3d_v2_config config) {
  issue(name, abi::SetWindowRepeats{uint32_t(config.rpt_stride), uint32_t(config.rpt_time), uint32_t(config.rpt_mode)});
}

FOOTHILL_INLINE void set_window_boundary(Name name, uint32_t value) { issue(name, abi::SetWindowBoundary{value}); }

// A bias comes from the start of the bias table.
template <bool kSparse = false, class T, class U>
FOOTHILL_INLINE void multiply(Name name, T* c, const U* a, const U* b, uint16_t m, uint16_t k, uint16_t n,
                              uint8_t unit_flag, bool k_direction_align, bool c_matrix_source, bool c_matrix_init_val) {
  issue(name, abi::Mmad{in(Memory::L0C, name, c, 0),
                        in(Memory::L0A, name, a, 1),
                        in(Memory::L0B, name, b, 2),
                        {0, 0, Memory::BIAS},
                        type_of<T>,
                        type_of<U>,
                        type_of<U>,
                        type_of<T>,
                        m,
                        n,
                        k,
                        unit_flag,
                        c_matrix_init_val,
                        c_matrix_source,
                        false,
                        k_direction_align,
                        kSparse});
}

template <class T, class U>
FOOTHILL_INLINE void multiply(Name name, T* c, const U* a, const U* b, uint16_t m, uint16_t k, uint16_t n,
                              uint8_t /* feat_offset */, uint8_t /* smask_offset */, uint8_t unit_flag,
                              bool k_direction_align, bool is_weight_offset, bool c_matrix_source,
                              bool c_matrix_init_val) {
  if (is_weight_offset) refuse(name, "is_weight_offset");
  multiply(name, c, a, b, m, k, n, unit_flag, k_direction_align, c_matrix_source, c_matrix_init_val);
}

FOOTHILL_INLINE void multiply_sparse(Name name, int32_t* c, const int8_t* a, const int8_t* b, uint16_t m, uint16_t k,
                                     uint16_t n, uint8_t unit_flag, bool c_matrix_source, bool c_matrix_init_val) {
  multiply<true>(name, c, a, b, m, k, n, unit_flag, false, c_matrix_source, c_matrix_init_val);
}

// A `dst` without a type takes int4b_t.
template <Memory kTo, class T, class U>
FOOTHILL_INLINE void copy_out(Name name, T* dst, const U* src, uint16_t n_size, uint16_t m_size, uint32_t dst_stride,
                              uint16_t src_stride, uint8_t unit_flag_mode, uint64_t quant_pre, uint8_t relu_pre,
                              bool channel_split, bool nz2nd_en) {
  using Result = std::conditional_t<std::is_void_v<T>, int4b_t, T>;
  issue(name, abi::Fixpipe{in(kTo, name, dst, 0), in(Memory::L0C, name, src, 1), abi::kNoOperand, type_of<Result>,
                           type_of<U>, n_size, m_size, src_stride, dst_stride, static_cast<uint32_t>(quant_pre),
                           relu_pre, unit_flag_mode, channel_split, nz2nd_en});
}

FOOTHILL_INLINE void set_matrices(Name name, uint16_t nd_num, uint16_t src_nd_stride, uint16_t dst_nd_stride) {
  issue(name, abi::SetFixpipeMatrices{nd_num, src_nd_stride, dst_nd_stride});
}

FOOTHILL_INLINE void set_result_scale(Name name, uint64_t config) { issue(name, abi::SetFixpipeScale{config}); }

// The engine does not give these back. The first two count 128 bytes of the fixpipe buffer.
enum FixpipeSetting { kReluTable, kScaleTable, kClearsUnitFlags };
inline __BLOCK_LOCAL__ uint8_t fixpipe_settings[3];

FOOTHILL_INLINE void set_fixpipe(Name name, uint8_t relu_pre, uint8_t quant_pre, bool enable_unit_flag) {
  fixpipe_settings[kReluTable] = relu_pre, fixpipe_settings[kScaleTable] = quant_pre;
  fixpipe_settings[kClearsUnitFlags] = enable_unit_flag;
  issue(name, abi::SetFixpipeScales{{quant_pre * 128u, 0, Memory::FIXBUF}, enable_unit_flag});
}

template <FixpipeSetting kWhich>
FOOTHILL_INLINE uint64_t fixpipe_setting(Name) {
  return fixpipe_settings[kWhich];
}

}  // namespace foothill::pointers
