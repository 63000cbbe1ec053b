#pragma once

#include "foothill/print.h"
