#pragma once

#include "c_api/utils/union.h"
