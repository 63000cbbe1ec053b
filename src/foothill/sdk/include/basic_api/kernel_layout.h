// What a tensor may know of its shape: a ShapeInfo, or a TensorTrait with a Layout.
#pragma once

#include "basic_api/kernel_utils.h"
#include "foothill/records.h"

#ifndef K_MAX_SHAPE_DIM
#define K_MAX_SHAPE_DIM 8
#endif

namespace AscendC {

struct ShapeInfo {
  ShapeInfo() = default;
  ShapeInfo(uint8_t dims, const uint32_t sizes[], DataFormat format = DataFormat::ND)
      : ShapeInfo(dims, sizes, dims, sizes, format) {}
  ShapeInfo(uint8_t dims, const uint32_t sizes[], uint8_t original_dims, const uint32_t original[], DataFormat format)
      : shapeDim(dims), originalShapeDim(original_dims), dataFormat(format) {
    for (int dim = 0; dim < K_MAX_SHAPE_DIM; ++dim) {
      shape[dim] = dim < dims ? sizes[dim] : 0;
      originalShape[dim] = dim < original_dims ? original[dim] : 0;
    }
  }

  uint8_t shapeDim = 0, originalShapeDim = 0;
  uint32_t shape[K_MAX_SHAPE_DIM], originalShape[K_MAX_SHAPE_DIM];
  DataFormat dataFormat = DataFormat::ND;
};

inline uint64_t GetShapeSize(const ShapeInfo& shapeInfo) {
  uint64_t size = 1;
  for (int dim = 0; dim < shapeInfo.shapeDim && dim < K_MAX_SHAPE_DIM; ++dim) size *= shapeInfo.shape[dim];
  return size;
}

template <class... Sizes>
using Shape = Std::tuple<Sizes...>;
template <class... Steps>
using Stride = Std::tuple<Steps...>;
template <class... Indices>
using Coord = Std::tuple<Indices...>;

template <class... Sizes>
constexpr Shape<Sizes...> MakeShape(const Sizes&... t) {
  return {t...};
}
template <class... Steps>
constexpr Stride<Steps...> MakeStride(const Steps&... t) {
  return {t...};
}
template <class... Indices>
constexpr Coord<Indices...> MakeCoord(const Indices&... t) {
  return {t...};
}

}  // namespace AscendC

namespace foothill {

// Shapes, strides and coordinates nest: each of their parts is a number or a tuple.
template <size_t part = 0, class Shape>
constexpr auto element_count(const Shape& shape) {
  using namespace AscendC::Std;
  if constexpr (!is_tuple_v<Shape>) {
    return shape;
  } else if constexpr (part == tuple_size_v<Shape>) {
    return Int<1>();
  } else {
    return element_count(get<part>(shape)) * element_count<part + 1>(shape);
  }
}

// A plain number as the coordinate in a nested shape counts through it, with the first part fastest.
template <size_t part = 0, class Coord, class Shape, class Stride>
constexpr auto index_of(const Coord& coord, const Shape& shape, const Stride& stride) {
  using namespace AscendC::Std;
  if constexpr (!is_tuple_v<Shape>) {
    return coord * stride;
  } else {
    constexpr bool last = part + 1 == tuple_size_v<Shape>;
    auto own = [&](const auto& within) { return index_of(within, get<part>(shape), get<part>(stride)); };
    if constexpr (is_tuple_v<Coord> && last) {
      return own(get<part>(coord));
    } else if constexpr (is_tuple_v<Coord>) {
      return own(get<part>(coord)) + index_of<part + 1>(coord, shape, stride);
    } else if constexpr (last) {
      return own(coord);
    } else {
      auto count = element_count(get<part>(shape));
      return own(coord % count) + index_of<part + 1>(coord / count, shape, stride);
    }
  }
}

// The elements that a layout spans: as many as its widest part does.
template <size_t part = 0, class Shape, class Stride>
constexpr size_t span_of(const Shape& shape, const Stride& stride) {
  using namespace AscendC::Std;
  if constexpr (!is_tuple_v<Shape>) {
    return shape * stride;
  } else if constexpr (part == tuple_size_v<Shape>) {
    return 0;
  } else {
    return AscendC::Std::max(span_of(get<part>(shape), get<part>(stride)), span_of<part + 1>(shape, stride));
  }
}

}  // namespace foothill

namespace AscendC {

template <class ShapeType, class StrideType>
class Layout {
 public:
  static constexpr size_t size = foothill::span_of(ShapeType(), StrideType());  // of a layout of Std::Int

  constexpr Layout(const ShapeType& shape = {}, const StrideType& stride = {}) : shape_(shape), stride_(stride) {}

  constexpr Layout layout() const { return *this; }
  constexpr uint32_t GetSize() const { return foothill::span_of(shape_, stride_); }
  template <size_t... part>
  constexpr auto GetShape() const {
    return parts<part...>(shape_);
  }
  template <size_t... part>
  constexpr auto GetStride() const {
    return parts<part...>(stride_);
  }
  template <class CoordType>
  constexpr auto operator()(const CoordType& coord) const {
    return foothill::index_of(coord, shape_, stride_);
  }

 private:
  template <size_t... part, class Tuple>
  static constexpr auto parts(const Tuple& whole) {
    if constexpr (sizeof...(part) == 0) {
      return whole;
    } else {
      return Std::make_tuple(Std::get<part>(whole)...);
    }
  }

  ShapeType shape_;
  StrideType stride_;
};

template <class ShapeType, class StrideType>
constexpr Layout<ShapeType, StrideType> MakeLayout(const ShapeType& shape, const StrideType& stride) {
  return {shape, stride};
}

template <class CoordType, class ShapeType, class StrideType>
constexpr auto Crd2Idx(const CoordType& coord, const ShapeType& shape, const StrideType& stride) {
  return foothill::index_of(coord, shape, stride);
}
template <class CoordType, class ShapeType, class StrideType>
constexpr auto Crd2Idx(const CoordType& coord, const Layout<ShapeType, StrideType>& layout) {
  return layout(coord);
}

template <class T>
struct is_layout : Std::false_type {};
template <class ShapeType, class StrideType>
struct is_layout<Layout<ShapeType, StrideType>> : Std::true_type {};
template <class T>
inline constexpr bool is_layout_v = is_layout<T>::value;

template <class T, TPosition pos = TPosition::GM, class LayoutType = Layout<Shape<>, Stride<>>>
class TensorTrait {
 public:
  using LiteType = T;
  using LiteLayoutType = LayoutType;
  static constexpr TPosition tPos = pos;

  constexpr TensorTrait(const LayoutType& t = {}) : layout_(t) {}

  constexpr LayoutType& GetLayout() { return layout_; }
  constexpr const LayoutType& GetLayout() const { return layout_; }
  constexpr void SetLayout(const LayoutType& t) { layout_ = t; }
  constexpr auto GetShape() const { return layout_.GetShape(); }
  constexpr auto GetStride() const { return layout_.GetStride(); }

 private:
  LayoutType layout_;
};

template <class T, TPosition pos, class LayoutType>
constexpr TensorTrait<T, pos, LayoutType> MakeTensorTrait(const LayoutType& t) {
  return {t};
}

template <class T>
struct is_tensorTrait : Std::false_type {};
template <class T, TPosition pos, class LayoutType>
struct is_tensorTrait<TensorTrait<T, pos, LayoutType>> : Std::true_type {};
template <class T>
inline constexpr bool is_tensorTrait_v = is_tensorTrait<T>::value;

}  // namespace AscendC

namespace foothill {

template <class T, TPosition pos, class LayoutType>
inline constexpr abi::Type type_of<AscendC::TensorTrait<T, pos, LayoutType>> = type_of<T>;

// The base of a tensor of T.
template <class T, bool = AscendC::is_tensorTrait_v<T>>
class Shaped {
 public:
  void SetShapeInfo(const AscendC::ShapeInfo& shapeInfo) { shape_ = shapeInfo; }
  AscendC::ShapeInfo GetShapeInfo() const { return shape_; }

 private:
  AscendC::ShapeInfo shape_;
};

template <class Trait>
class Shaped<Trait, true> {
 public:
  Trait& GetTensorTrait() { return trait_; }
  const Trait& GetTensorTrait() const { return trait_; }
  void SetTensorTrait(const Trait& newTrait) { trait_ = newTrait; }
  const auto& GetLayout() const { return trait_.GetLayout(); }
  auto GetShape() const { return trait_.GetShape(); }
  auto GetStride() const { return trait_.GetStride(); }

 private:
  Trait trait_;
};

}  // namespace foothill
