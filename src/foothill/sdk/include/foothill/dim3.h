/* The size of a grid or of a block of threads, for C and C++. */
#pragma once

typedef struct dim3 {
  unsigned int x, y, z;
#ifdef __cplusplus
  constexpr dim3(unsigned int across = 1, unsigned int down = 1, unsigned int deep = 1) : x(across), y(down), z(deep) {}
#endif
} dim3;
