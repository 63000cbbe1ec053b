// What a kernel prints: printf, failed assertions and time stamps.
#include <chrono>
#include <cstdio>
#include <cstring>

#include "core/chip.h"
#include "core/core.h"
#include "core/numbers.h"
#include "foothill/abi/library.h"
#include "library/arrays.h"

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

std::string prefix(Core& core) {
  if (core.threads != nullptr) return "";
  int64_t cores = core.read_register(abi::Register::kBlockCount) * core.read_register(abi::Register::kTaskRatio);
  return (core.on_cube() ? "[AIC Block " : "[AIV Block ") +
         std::to_string(core.read_register(abi::Register::kBlockIndex)) + '/' + std::to_string(cores) + "] ";
}

// A card sends each value as 64 bits, with a float in the low half, and the conversion alone says how to read them.
std::string card_field(Core& core, Origin origin, char conversion, abi::Printed value) {
  bool real = value.kind == Kind::kReal, wants_real = conversion == 'f' || conversion == 'F';
  if (real != wants_real) core.report("print_type", origin, {{"real", real}});
  unsigned long long bits = real ? bit_cast<uint32_t>(static_cast<float>(bit_cast<double>(value.bits))) : value.bits;
  if (wants_real) return formatted("%f", bit_cast<float>(static_cast<uint32_t>(bits)));
  if (conversion == 's') return text_at(core, origin, bits);
  if (conversion == 'p') return formatted("%#llx", static_cast<unsigned long long>(operand_at(core, bits).address));
  return formatted(std::string("%ll") + conversion, bits);
}

// A card knows no flags, widths or precisions, and gives up on the rest of a format at anything that it does not know.
std::string card_text(Core& core, Origin origin, const char* format, const abi::Printed* arguments, uint32_t count) {
  std::string text;
  for (const abi::Printed* end = arguments + count; *format != '\0'; ++format) {
    if (*format != '%' || format[1] == '%') {
      text += *format;
      format += *format == '%';
      continue;
    }
    size_t longs = std::min<size_t>(std::strspn(format + 1, "l"), 2);
    char conversion = format[1 + longs];
    if (conversion == '\0' || !std::strchr(longs != 0 ? "diuxX" : "diuxXfFsp", conversion)) {
      std::string shown(format, 1 + longs + (conversion != '\0'));
      core.report("print_format", origin, {{"shown", shown.c_str()}});
      return text + shown;
    }
    if (arguments == end) {
      core.report("print_arguments", origin, {{"given", count}});
      break;
    }
    text += card_field(core, origin, conversion, *arguments++);
    format += 1 + longs;
  }
  return text;
}

void print_as_card(Core& core, Origin origin, const abi::Print& call) {
  core.print(prefix(core) + card_text(core, origin, call.format, call.arguments, call.count));
}

void fail_assertion(Core& core, Origin origin, const abi::FailAssertion& assertion) {
  {  // the core's stack is abandoned, not unwound
    std::string message = "\n";
    if (assertion.format != nullptr) {
      message = ' ' + card_text(core, origin, assertion.format, assertion.arguments, assertion.count);
    }
    core.print(prefix(core) + "[ASSERT] " + assertion.file + ':' + std::to_string(assertion.line) + ": : Assertion `" +
               assertion.condition + "' failed." + message);
    core.report("assertion", origin, {{"condition", assertion.condition}, {"message", message.c_str()}});
  }
  core.stop(origin.pc);
}

int64_t system_cycle(const Core& core) {
  std::chrono::nanoseconds now = std::chrono::steady_clock::now().time_since_epoch();
  return now.count() / (1000 / traits_of(core).system_megahertz);
}

int64_t program_counter(Core& core, Origin origin) {
  return reinterpret_cast<uint64_t>(origin.pc) - core.assignment().image->base();
}

void read_counter(Core& core, Origin origin, abi::ReadCounter& read) {
  read.value =
      read.counter == abi::ReadCounter::Counter::kSystemCycle ? system_cycle(core) : program_counter(core, origin);
}

// A card's `entry` is the kernel's start. Here it is the block's first stamp.
struct Stamps {
  int64_t entry = system_cycle(*Core::current());
};

void print_time_stamp(Core& core, Origin origin, const abi::PrintTimeStamp& stamp) {
  int64_t entry = core.unit<Stamps>().entry;
  core.print("descId is " + std::to_string(stamp.description) + ", rsv is 0, timeStamp is " +
             std::to_string(system_cycle(core)) + ", pcPtr is " + std::to_string(program_counter(core, origin)) +
             ", entry is " + std::to_string(entry) + ".\n");
}

const Handler<abi::Print> print_handler{print_as_card, Chips::kAll};
const Handler<abi::FailAssertion> assertion_handler{fail_assertion, Chips::kAll};
const Handler<abi::ReadCounter> counter_handler{read_counter, Chips::kAll};
const Handler<abi::PrintTimeStamp> stamp_handler{print_time_stamp, Chips::kAll};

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

// With the formats of C, as in the vendor's CPU mode and in older images.
void print(Core& core, Origin origin, const char* format, const abi::Printed* arguments, uint32_t count) {
  std::string text = prefix(core);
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
