// A feature map, seen as the matrix that a convolution multiplies. This is also known as im2col.
//
// The map is planes of one line for each pixel, and then perhaps a narrower plane for the channels that are left.
// The matrix has a row for each position of the filter: its window in the first plane, then in the second, and so on.
#pragma once

#include "cube/fractals.h"

namespace foothill::engine::cube {

// Bytes of a tile that lie together in L1, or that are padding.
struct Piece {
  static constexpr uint64_t kPadding = ~uint64_t{0};

  uint64_t from;  // after the source's address, or after the start of L1 if there is a boundary
  uint64_t to;    // after the destination's address, as if the tile were not transposed
  uint64_t bytes;
};

class Unfolding {
 public:
  Unfolding(const abi::LoadWindows& load, const abi::SetFeatureMap& map, uint64_t boundary)
      : load_(load),
        map_(map),
        boundary_(boundary),
        line_(line_elements(load.type)),
        window_(load.down.filter * load.across.filter),
        height_(positions(load.down, map.top + map.height + map.bottom)),
        width_(positions(load.across, map.left + map.width + map.right)) {}

  uint64_t rows() const { return height_ * width_; }
  uint64_t columns() const { return load_.channels * window_; }

  // Adds the pieces of `count` lines, which lie below each other from `row` on, in the `column`th column of lines.
  // A guess: what lies beyond the matrix is padding.
  void add_lines(std::vector<Piece>& pieces, uint64_t to, uint64_t row, uint64_t count, uint64_t column) const {
    uint64_t plane_bytes = uint64_t{map_.height} * map_.width * kBlockBytes;
    if (is_plain() && (column + 1) * line_ <= columns() && row + count <= rows()) {
      return pieces.push_back({column * plane_bytes + row * kBlockBytes, to, count * kBlockBytes});
    }
    uint64_t plane = std::min(column / window_, load_.channels / line_);
    uint64_t channels = std::min(line_, load_.channels - plane * line_);
    uint64_t taps = channels != 0 ? line_ / channels : 1, pixel_bytes = kBlockBytes / taps;  // in a line
    for (uint64_t part = 0; part < taps; ++part) {
      uint64_t tap = (column - plane * window_) * taps + part, down = row / width_, across = row % width_;
      // Pixels above and left of the map wrap to large numbers.
      uint64_t top = tap / load_.across.filter * load_.down.dilation - map_.top;
      uint64_t left = tap % load_.across.filter * load_.across.dilation - map_.left;
      for (uint64_t line = 0; line < count; ++line) {
        uint64_t y = top + down * load_.down.stride, x = left + across * load_.across.stride;
        bool inside = channels != 0 && tap < window_ && y < map_.height && x < map_.width;
        uint64_t from = inside ? wrapped(plane * plane_bytes + (y * map_.width + x) * pixel_bytes) : Piece::kPadding;
        if (inside && taps == 1 && line != 0 && pieces.back().from != Piece::kPadding &&
            pieces.back().from + pieces.back().bytes == from) {
          pieces.back().bytes += kBlockBytes;
        } else {
          pieces.push_back({from, to + line * kBlockBytes + part * pixel_bytes, pixel_bytes});
        }
        if (++across == width_) across = 0, ++down;
      }
    }
  }

 private:
  static uint64_t positions(abi::LoadWindows::Axis axis, uint64_t padded) {
    uint64_t reach = (axis.filter - 1) * axis.dilation + 1;
    return padded < reach ? 0 : (padded - reach) / axis.stride + 1;
  }

  // Whether the map already is the matrix, in Nz. Most matrix products load their operands in that way.
  bool is_plain() const {
    return window_ == 1 && load_.down.stride == 1 && load_.across.stride == 1 && height_ == map_.height &&
           width_ == map_.width && boundary_ == 0;
  }

  uint64_t wrapped(uint64_t offset) const { return boundary_ ? (load_.source.address + offset) % boundary_ : offset; }

  const abi::LoadWindows& load_;
  const abi::SetFeatureMap& map_;
  uint64_t boundary_, line_, window_, height_, width_;
};

}  // namespace foothill::engine::cube
