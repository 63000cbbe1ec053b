/* The bounds-checked string and memory functions that come with CANN. The codes are those of its library. */
#ifndef FOOTHILL_SECUREC_H
#define FOOTHILL_SECUREC_H

#include <errno.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>

typedef int errno_t;

#ifndef EOK
#define EOK 0
#endif
/* These say that the destination was cleared too. */
#define EINVAL_AND_RESET 150
#define ERANGE_AND_RESET 162
#define EOVERLAP_AND_RESET 182

#define SECUREC_MEM_MAX_LEN 0x7fffffffUL
#define SECUREC_STRING_MAX_LEN 0x7fffffffUL

static inline int foothill_overlap(const void* one, size_t one_size, const void* other, size_t other_size) {
  uintptr_t a = (uintptr_t)one, b = (uintptr_t)other;
  return a != b && (a < b ? b - a < one_size : a - b < other_size);
}

static inline errno_t memset_s(void* dest, size_t destMax, int c, size_t count) {
  if (destMax == 0 || destMax > SECUREC_MEM_MAX_LEN) return ERANGE;
  if (dest == NULL) return EINVAL;
  memset(dest, c, count > destMax ? destMax : count);
  return count > destMax ? ERANGE_AND_RESET : EOK;
}

static inline errno_t memmove_s(void* dest, size_t destMax, const void* src, size_t count) {
  if (destMax == 0 || destMax > SECUREC_MEM_MAX_LEN) return ERANGE;
  if (dest == NULL) return EINVAL;
  if (src == NULL || count > destMax) {
    memset(dest, 0, destMax);
    return src == NULL ? EINVAL_AND_RESET : ERANGE_AND_RESET;
  }
  memmove(dest, src, count);
  return EOK;
}

static inline errno_t memcpy_s(void* dest, size_t destMax, const void* src, size_t count) {
  int valid = dest != NULL && src != NULL && count <= destMax && destMax <= SECUREC_MEM_MAX_LEN;
  if (valid && foothill_overlap(dest, count, src, count)) {
    memset(dest, 0, destMax);
    return EOVERLAP_AND_RESET;
  }
  return memmove_s(dest, destMax, src, count);
}

/* Writes at most `count` characters of `src` and a terminator, at the start of `dest` or at its end. */
static inline errno_t foothill_put_string(char* dest, size_t destMax, const char* src, size_t count, int append) {
  size_t start = 0, length = 0;
  errno_t error = EOK;
  if (destMax == 0 || destMax > SECUREC_STRING_MAX_LEN) return ERANGE;
  if (dest == NULL) return EINVAL;
  while (append && start < destMax && dest[start] != '\0') ++start;
  while (src != NULL && length < count && start + length < destMax && src[length] != '\0') ++length;
  if (src == NULL || start == destMax) {
    error = EINVAL_AND_RESET;
  } else if (start + length == destMax || count > SECUREC_STRING_MAX_LEN) {
    error = ERANGE_AND_RESET;
  } else if (foothill_overlap(dest + start, length + 1, src, length + (length < count))) {
    error = EOVERLAP_AND_RESET;
  } else {
    memmove(dest + start, src, length);
  }
  dest[error == EOK ? start + length : 0] = '\0';
  return error;
}

static inline errno_t strcpy_s(char* dest, size_t destMax, const char* src) {
  return foothill_put_string(dest, destMax, src, SECUREC_STRING_MAX_LEN, 0);
}

static inline errno_t strncpy_s(char* dest, size_t destMax, const char* src, size_t count) {
  return foothill_put_string(dest, destMax, src, count, 0);
}

static inline errno_t strcat_s(char* dest, size_t destMax, const char* src) {
  return foothill_put_string(dest, destMax, src, SECUREC_STRING_MAX_LEN, 1);
}

static inline errno_t strncat_s(char* dest, size_t destMax, const char* src, size_t count) {
  return foothill_put_string(dest, destMax, src, count, 1);
}

/* The formatting functions return the length, or -1. Text is cut at `count`; text that overflows is dropped. */
__attribute__((format(printf, 4, 0))) static inline int vsnprintf_s(char* dest, size_t destMax, size_t count,
                                                                    const char* format, va_list arguments) {
  size_t room = count < destMax ? count + 1 : destMax;
  int length;
  if (dest == NULL || destMax == 0 || destMax > SECUREC_STRING_MAX_LEN) return -1;
  length = format == NULL ? -1 : vsnprintf(dest, room, format, arguments);
  if (length >= 0 && (size_t)length < room) return length;
  if (length < 0 || count >= destMax) dest[0] = '\0';
  return -1;
}

__attribute__((format(printf, 3, 0))) static inline int vsprintf_s(char* dest, size_t destMax, const char* format,
                                                                   va_list arguments) {
  return vsnprintf_s(dest, destMax, destMax, format, arguments);
}

__attribute__((format(printf, 4, 5))) static inline int snprintf_s(char* dest, size_t destMax, size_t count,
                                                                   const char* format, ...) {
  va_list arguments;
  int length;
  va_start(arguments, format);
  length = vsnprintf_s(dest, destMax, count, format, arguments);
  va_end(arguments);
  return length;
}

__attribute__((format(printf, 3, 4))) static inline int sprintf_s(char* dest, size_t destMax, const char* format, ...) {
  va_list arguments;
  int length;
  va_start(arguments, format);
  length = vsprintf_s(dest, destMax, format, arguments);
  va_end(arguments);
  return length;
}

#endif
