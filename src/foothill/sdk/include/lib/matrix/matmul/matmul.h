// An older path of this header.
#pragma once

#include "adv_api/matmul/matmul.h"
