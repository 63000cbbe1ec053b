#include "securec.h"

#include <assert.h>

#include "acl/acl.h"

#define GIVES(call, result, expected) assert((call) == (result) && strcmp(text, expected) == 0)

int main(void) {
  char text[6] = "";
  GIVES(memset_s(text, 5, 'x', 2), EOK, "xx");
  GIVES(memset_s(text, 5, 'y', 6), 162, "yyyyy");
  GIVES(memcpy_s(text, 6, "abc", 4), EOK, "abc");
  GIVES(memmove_s(text + 1, 5, text, 4), EOK, "aabc");
  GIVES(memcpy_s(text, 0, "abc", 4), ERANGE, "aabc");
  GIVES(memcpy_s(text, 6, text + 1, 2), 182, "");
  GIVES(strcpy_s(text, 6, "hello"), EOK, "hello");
  GIVES(strcpy_s(text, 6, "hello!"), 162, "");
  GIVES(strncpy_s(text, 6, "hello!", 2), EOK, "he");
  GIVES(strcat_s(text, 6, "ll"), EOK, "hell");
  GIVES(strncat_s(text, 6, "o!", 1), EOK, "hello");
  GIVES(strcpy_s(text, 6, NULL), 150, "");
  GIVES(sprintf_s(text, 6, "%d", 12345), 5, "12345");
  GIVES(sprintf_s(text, 6, "%d", 123456), -1, "");
  GIVES(snprintf_s(text, 6, 3, "%d", 12345), -1, "123");
  return 0;
}
