// AscendC::Std::tuple. The standard's <tuple> would slow every compile down.
#pragma once

#include "utils/std/type_traits.h"
#include "utils/std/utility.h"

namespace foothill {

template <size_t index, class T>
struct Field {
  T value;
};

template <class Indices, class... Types>
struct Fields;

template <size_t... index, class... Types>
struct Fields<std::index_sequence<index...>, Types...> : Field<index, Types>... {};

template <size_t index, class T>
T type_of_field(const Field<index, T>&);

}  // namespace foothill

namespace AscendC::Std {

template <class... Types>
class tuple : public foothill::Fields<std::index_sequence_for<Types...>, Types...> {
  using Indices = std::index_sequence_for<Types...>;

 public:
  constexpr tuple() : foothill::Fields<Indices, Types...>{} {}
  template <size_t count = sizeof...(Types), class = enable_if_t<count != 0>>
  constexpr tuple(const Types&... values) : foothill::Fields<Indices, Types...>{{values}...} {}

  template <class... Others>
  constexpr tuple& operator=(const tuple<Others...>& other) {
    return assign(other, Indices());
  }

 private:
  template <class Other, size_t... index>
  constexpr tuple& assign(const Other& other, index_sequence<index...>);
};

template <class Tuple>
struct tuple_size;
template <class... Types>
struct tuple_size<tuple<Types...>> : Int<sizeof...(Types)> {};
template <class... Types>
struct tuple_size<const tuple<Types...>> : Int<sizeof...(Types)> {};
template <class Tuple>
inline constexpr size_t tuple_size_v = tuple_size<Tuple>::value;

template <size_t index, class Tuple>
struct tuple_element {
  using type = decltype(foothill::type_of_field<index>(declval<Tuple>()));
};

template <class T>
inline constexpr bool is_tuple_v = false;
template <class... Types>
inline constexpr bool is_tuple_v<tuple<Types...>> = true;
template <class T>
inline constexpr bool is_tuple_v<const T> = is_tuple_v<T>;
template <class T>
struct is_tuple : bool_constant<is_tuple_v<T>> {};

template <size_t index, class... Types>
constexpr auto& get(tuple<Types...>& t) {
  return t.foothill::template Field<index, typename tuple_element<index, tuple<Types...>>::type>::value;
}
template <size_t index, class... Types>
constexpr auto& get(const tuple<Types...>& t) {
  return t.foothill::template Field<index, typename tuple_element<index, tuple<Types...>>::type>::value;
}

template <class... Types>
constexpr tuple<decay_t<Types>...> make_tuple(Types&&... args) {
  return {args...};
}

template <class... Types>
constexpr tuple<Types&...> tie(Types&... args) {
  return {args...};
}

template <class... Types>
template <class Other, size_t... index>
constexpr tuple<Types...>& tuple<Types...>::assign(const Other& other, index_sequence<index...>) {
  ((get<index>(*this) = get<index>(other)), ...);
  return *this;
}

}  // namespace AscendC::Std
