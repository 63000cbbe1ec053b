// For sources that are built with --run-mode=cpu. Their `<<<>>>` launches are ordinary ones.
#pragma once

#include "acl/acl.h"
#include "tikicpulib.h"
