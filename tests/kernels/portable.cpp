// The engine's conversions and functions, compiled as for a CPU without F16C or AVX.
#include "vector/conversions.cpp"
#include "vector/lanes.h"

using namespace foothill::engine;

// Makes `count` lanes, a multiple of kChunkLanes, from floats into `type`, or back.
extern "C" void convert(foothill::abi::Type type, Rounding rounding, bool back, char* lanes, float* floats, int count) {
  for (int done = 0; done < count; done += kChunkLanes) {
    char* chunk = lanes + done * bits_in(type) / 8;
    back ? void(load(type, chunk, floats + done, kChunkLanes))
         : store(type, chunk, floats + done, kChunkLanes, {rounding});
  }
}

extern "C" void evaluate(float* powers, float* logarithms, const float* values, int count) {
  for (int i = 0; i < count; ++i) powers[i] = exponential(values[i]), logarithms[i] = logarithm(values[i]);
}
