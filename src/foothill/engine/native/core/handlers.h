// How an instruction finds the function that executes it.
#pragma once

#include <cstdint>
#include <cstring>

#include "core/problems.h"

namespace foothill::engine {

class Core;

// On the others, an instruction is `unsupported`. kSplit is 2201 and 3510, whose cube and vector cores are apart.
enum class Chips : uint8_t { k2201, k3510, kSplit, kAll };

struct Route {
  void (*function)();
  void (*call)(void (*function)(), Core& core, Origin origin, void* instruction, uint64_t size);
  uint64_t size;
  Chips chips;
};

void enrol(uint32_t opcode, Route route);
void execute(Core& core, Origin origin, uint32_t opcode, void* instruction, uint64_t size);

// A global one of these makes `function` the meaning of `Instruction`.
template <class Instruction>
class Handler {
 public:
  explicit Handler(void (*function)(Core&, Origin, Instruction&), Chips chips = Chips::k2201) { add(function, chips); }
  explicit Handler(void (*function)(Core&, Origin, const Instruction&), Chips chips = Chips::k2201) {
    add(function, chips);
  }

 private:
  template <class Function>
  static void add(Function* function, Chips chips) {
    enrol(Instruction::kOpcode, {reinterpret_cast<void (*)()>(function), call<Function>, sizeof(Instruction), chips});
  }

  template <class Function>
  static void call(void (*erased)(), Core& core, Origin origin, void* instruction, uint64_t size) {
    auto* function = reinterpret_cast<Function*>(erased);
    if (size >= sizeof(Instruction)) return function(core, origin, *static_cast<Instruction*>(instruction));
    alignas(Instruction) char grown[sizeof(Instruction)] = {};  // an older image lacks the newer fields
    std::memcpy(grown, instruction, size);
    function(core, origin, *reinterpret_cast<Instruction*>(grown));
    std::memcpy(instruction, grown, size);
  }
};

}  // namespace foothill::engine
