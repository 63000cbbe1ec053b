// AscendC::Std's type traits. Most are the standard's own.
#pragma once

#include <cstddef>
#include <type_traits>

#include "foothill/builtins.h"

namespace AscendC::Std {

using std::add_const, std::add_const_t, std::add_cv, std::add_cv_t, std::add_volatile, std::add_volatile_t;
using std::add_lvalue_reference, std::add_lvalue_reference_t, std::add_rvalue_reference, std::add_rvalue_reference_t;
using std::add_pointer, std::add_pointer_t, std::remove_pointer, std::remove_pointer_t;
using std::conditional, std::conditional_t, std::decay, std::decay_t, std::enable_if, std::enable_if_t;
using std::is_array, std::is_array_v, std::is_class, std::is_class_v, std::is_union, std::is_union_v;
using std::is_base_of, std::is_base_of_v, std::is_convertible, std::is_convertible_v, std::is_same, std::is_same_v;
using std::is_const, std::is_const_v, std::is_function, std::is_function_v, std::is_void, std::is_void_v;
using std::is_integral, std::is_integral_v, std::is_pointer, std::is_pointer_v, std::is_reference, std::is_reference_v;
using std::is_lvalue_reference, std::is_lvalue_reference_v, std::is_rvalue_reference, std::is_rvalue_reference_v;
using std::remove_const, std::remove_const_t, std::remove_cv, std::remove_cv_t;
using std::remove_extent, std::remove_extent_t, std::remove_reference, std::remove_reference_t;
using std::remove_volatile, std::remove_volatile_t;

// A type of this namespace, so that the operators below are found.
template <class T, T number>
struct integral_constant : std::integral_constant<T, number> {
  using type = integral_constant;
};

template <bool truth>
using bool_constant = integral_constant<bool, truth>;
using true_type = bool_constant<true>;
using false_type = bool_constant<false>;

template <size_t number>
using Int = integral_constant<size_t, number>;

template <size_t a, size_t b>
constexpr Int<a + b> operator+(Int<a>, Int<b>) {
  return {};
}
template <size_t a, size_t b>
constexpr Int<a - b> operator-(Int<a>, Int<b>) {
  return {};
}
template <size_t a, size_t b>
constexpr Int<a * b> operator*(Int<a>, Int<b>) {
  return {};
}
template <size_t a, size_t b>
constexpr Int<a / b> operator/(Int<a>, Int<b>) {
  return {};
}
template <size_t a, size_t b>
constexpr Int<a % b> operator%(Int<a>, Int<b>) {
  return {};
}

template <class T>
struct remove_cvref : remove_cv<remove_reference_t<T>> {};
template <class T>
using remove_cvref_t = typename remove_cvref<T>::type;

template <class T, class... Choices>
inline constexpr bool is_one_of_v = (is_same_v<T, Choices> || ...);
template <class T, class... Choices>
struct is_one_of : bool_constant<is_one_of_v<T, Choices...>> {};

// As on a card, half counts and bfloat16_t does not.
template <class T>
inline constexpr bool is_floating_point_v = is_one_of_v<remove_cv_t<T>, half, float, double, long double>;
template <class T>
struct is_floating_point : bool_constant<is_floating_point_v<T>> {};

}  // namespace AscendC::Std
