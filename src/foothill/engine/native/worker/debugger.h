// What the engine does for a worker that runs under gdb. In any other, these do nothing.
#pragma once

namespace foothill::engine {

class Core;

namespace debugger {

// Tells gdb's scripts which core runs, and where its memories are.
void enter(const Core& core);

// Shows the current core's newest problem to the card, and stops in gdb if the card finds it to be an error.
void show_new_problem();

}  // namespace debugger
}  // namespace foothill::engine
