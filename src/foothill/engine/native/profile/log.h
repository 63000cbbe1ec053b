// Joins the logs of a launch's cores into one. engine/log.py reads it.
#pragma once

#include <string>
#include <vector>

#include "core/core.h"

namespace foothill::engine {

void start_recording(const std::vector<Core*>& crew);

// One line of JSON, and then the arrays whose lengths it gives. It ends the recording.
std::string take_log(const std::vector<Core*>& crew);

}  // namespace foothill::engine
