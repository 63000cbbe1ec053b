// printf in a kernel. A card sends the values themselves, so length modifiers do not matter.
#include <cstdio>
#include <cstring>

#include "core.h"
#include "numbers.h"

namespace foothill::engine {
namespace {

using Kind = abi::Printed::Kind;

constexpr size_t kMaxFieldBytes = 4096;

template <class T>
std::string formatted(const std::string& format, T value) {
  char text[kMaxFieldBytes];
  return std::snprintf(text, sizeof text, format.c_str(), value) < 0 ? "" : text;
}

std::string text_at(Core& core, Origin origin, uint64_t address) {
  std::string text;
  for (; text.size() < kMaxFieldBytes; ++address) {
    if (!core.on_stack(address)) core.access_raw(origin.pc, address, 1, 1, false);
    char character = *reinterpret_cast<const char*>(address);
    if (character == '\0') break;
    text += character;
  }
  return text;
}

std::string field(Core& core, Origin origin, const std::string& flags, char conversion, abi::Printed value) {
  double real = bit_cast<double>(value.bits);
  if (value.kind != Kind::kReal) {
    real = value.kind == Kind::kSigned ? static_cast<double>(static_cast<int64_t>(value.bits)) : value.bits;
  }
  if (std::strchr("fFeEgG", conversion)) return formatted(flags + conversion, real);
  if (conversion == 's') return formatted(flags + 's', text_at(core, origin, value.bits).c_str());
  if (conversion == 'c') return formatted(flags + 'c', static_cast<int>(value.bits));
  if (conversion == 'p') return formatted("0x%llx", static_cast<unsigned long long>(value.bits));
  return formatted(flags + "ll" + conversion, static_cast<unsigned long long>(value.bits));
}

}  // namespace

void print(Core& core, Origin origin, const char* format, const abi::Printed* arguments, uint32_t count) {
  int64_t cores = core.read_register(abi::Register::kBlockCount) * core.read_register(abi::Register::kTaskRatio);
  std::string text = core.on_cube() ? "[AIC Block " : "[AIV Block ";
  text += std::to_string(core.read_register(abi::Register::kBlockIndex)) + '/' + std::to_string(cores) + "] ";
  for (const abi::Printed* end = arguments + count; *format != '\0'; ++format) {
    if (*format != '%' || format[1] == '%') {
      text += *format;
      format += *format == '%';
      continue;
    }
    size_t flags = 1 + std::strspn(format + 1, "-+ #0123456789.");
    const char* conversion = format + flags + std::strspn(format + flags, "hlzjt");
    if (*conversion == '\0' || !std::strchr("diuxXofFeEgGscp", *conversion) || arguments == end) {
      text += '%';
      continue;
    }
    text += field(core, origin, std::string(format, flags), *conversion, *arguments++);
    format = conversion;
  }
  core.print(text);
}

}  // namespace foothill::engine
