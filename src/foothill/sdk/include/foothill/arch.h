// Whether this is a build for dav-3510, whose API differs. The host's pass only knows the generation of the core.
#pragma once

#if __NPU_ARCH__ == 3510 || (!defined(__NPU_ARCH__) && __CCE_AICORE__ == 310)
#define FOOTHILL_3510 1
#else
#define FOOTHILL_3510 0
#endif
