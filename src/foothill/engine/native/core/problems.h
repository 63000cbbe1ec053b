// What the engine saw go wrong, as bare facts. engine/diagnoses.py puts them into words.
#pragma once

#include <cstdint>
#include <initializer_list>
#include <map>
#include <string>
#include <tuple>
#include <type_traits>

namespace foothill::engine {

// An instruction in the kernel, and which of its arguments is meant.
struct Origin {
  const void* pc = nullptr;
  const char* name = "";
  int argument = -1;

  Origin with(int index) const { return {pc, name, index}; }
  bool operator==(const Origin& other) const { return pc == other.pc && argument == other.argument; }
};

struct Fact {
  template <class T, class = std::enable_if_t<std::is_integral_v<T> || std::is_enum_v<T>>>
  Fact(const char* key, T value) : key(key), number(static_cast<int64_t>(value)) {}
  Fact(const char* key, const char* text) : key(key), text(text) {}

  const char* key;
  int64_t number = 0;
  const char* text = nullptr;
};

using Facts = std::initializer_list<Fact>;

// As JSON: the fields of an object, and a whole one.
std::string fields(Facts facts);
std::string object(Origin origin, uint64_t image_base);

// The problems of one core during one launch, with repeats folded.
class Problems {
 public:
  void add(const char* kind, Origin origin, Origin other, Facts facts, int64_t block, int32_t thread = -1);

  // Appends one JSON object and a comma for each. Addresses of code become relative to `image_base`.
  void write(std::string& json, uint64_t image_base, bool on_cube) const;

  void clear() { entries_.clear(); }

 private:
  struct Entry {
    size_t order;
    Origin origin, other;
    std::string facts;
    int64_t first_block, last_block, blocks, count;
    int32_t thread;  // of the first block, or -1
  };

  std::map<std::tuple<const char*, const void*, const void*>, Entry> entries_;
};

}  // namespace foothill::engine
