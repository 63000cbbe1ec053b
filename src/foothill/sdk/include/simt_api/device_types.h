#pragma once

#include "foothill/simt/threads.h"
