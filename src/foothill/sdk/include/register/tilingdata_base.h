// Tiling classes for host code: a setter and a getter for each field, and the bytes that a kernel gets.
#pragma once

#include <cstdint>
#include <cstring>
#include <map>
#include <memory>
#include <string>
#include <vector>

#include "securec.h"

namespace optiling {

// In the bytes a number is aligned to its size, and a nested class and the end are aligned to 8.
class TilingDef {
 public:
  const char* GetTilingClassName() const { return class_name_; }
  size_t GetDataSize() const { return aligned(size_, kClassAlignment); }

  // As on a card, it does nothing after SetDataPtr, and leaves zeros in a buffer that is too small.
  void SaveToBuffer(void* buffer, size_t capacity) const {
    if (external_ != nullptr || buffer == nullptr) return;
    std::memset(buffer, 0, capacity < GetDataSize() ? capacity : GetDataSize());
    if (capacity >= GetDataSize()) gather(static_cast<char*>(buffer));
  }

  // From now on the setters write to `data`.
  void SetDataPtr(void* data) {
    external_ = static_cast<char*>(data);
    for (const Field& field : fields_) {
      if (field.is_class) member<TilingDef>(field)->SetDataPtr(data ? external_ + field.offset : nullptr);
    }
  }

 protected:
  explicit TilingDef(const char* name) : class_name_(name) {}

  // Each gives the new field's offset in the bytes.
  size_t foothill_add(const void* numbers, size_t size, size_t alignment) {
    return append(numbers, size, alignment, false);
  }
  size_t foothill_add(const TilingDef& nested) { return append(&nested, nested.GetDataSize(), kClassAlignment, true); }

  // Where a field is kept: in its member, or in the bytes that SetDataPtr named.
  void* foothill_home(void* member, size_t offset) const { return external_ ? external_ + offset : member; }

 private:
  static constexpr size_t kClassAlignment = 8;

  struct Field {
    ptrdiff_t distance;  // of its member from this object, which holds for a copy too
    size_t offset, size;
    bool is_class;
  };

  static size_t aligned(size_t size, size_t alignment) { return (size + alignment - 1) / alignment * alignment; }

  template <class T>
  T* member(const Field& field) const {
    return reinterpret_cast<T*>(reinterpret_cast<intptr_t>(this) + field.distance);
  }

  size_t append(const void* member, size_t size, size_t alignment, bool is_class) {
    size_t offset = aligned(size_, alignment);
    fields_.push_back({reinterpret_cast<intptr_t>(member) - reinterpret_cast<intptr_t>(this), offset, size, is_class});
    size_ = offset + size;
    return offset;
  }

  void gather(char* bytes) const {
    for (const Field& field : fields_) {
      if (field.is_class) {
        member<TilingDef>(field)->gather(bytes + field.offset);
      } else {
        std::memcpy(bytes + field.offset, member<char>(field), field.size);
      }
    }
  }

  const char* class_name_;
  std::vector<Field> fields_;
  size_t size_ = 0;
  char* external_ = nullptr;
};

}  // namespace optiling

#define BEGIN_TILING_DATA_DEF(name)                \
  class name : public ::optiling::TilingDef {      \
   public:                                         \
    name() : TilingDef(#name) {}                   \
    explicit name(void* data) : TilingDef(#name) { \
      if (data != nullptr) SetDataPtr(data);       \
    }

#define TILING_DATA_FIELD_DEF(type, name)                                       \
 public:                                                                        \
  void set_##name(type value) {                                                 \
    name##_ = value;                                                            \
    std::memcpy(foothill_home(&name##_, name##_offset_), &value, sizeof value); \
  }                                                                             \
  type get_##name() const { return name##_; }                                   \
                                                                                \
 private:                                                                       \
  type name##_{};                                                               \
  size_t name##_offset_ = foothill_add(&name##_, sizeof(type), sizeof(type));

#define TILING_DATA_FIELD_DEF_ARR(type, count, name)                                          \
 public:                                                                                      \
  void set_##name(const type* values) { std::memmove(get_##name(), values, sizeof name##_); } \
  type* get_##name() { return static_cast<type*>(foothill_home(name##_, name##_offset_)); }   \
                                                                                              \
 private:                                                                                     \
  type name##_[count]{};                                                                      \
  size_t name##_offset_ = foothill_add(name##_, sizeof name##_, sizeof(type));

#define TILING_DATA_FIELD_DEF_STRUCT(type, name) \
 public:                                         \
  type name;                                     \
                                                 \
 private:                                        \
  size_t name##_offset_ = foothill_add(name);

#define END_TILING_DATA_DEF \
  }                         \
  ;

// Only the vendor's builder of operator packages reads this registration.
#define REGISTER_TILING_DATA_CLASS(op_type, name) static_assert(sizeof(name) != 0);
