#include "core/problems.h"

#include <cstdio>

#include "worker/debugger.h"

namespace foothill::engine {
namespace {

std::string quoted(const char* text) {
  std::string json = "\"";
  for (; *text != '\0'; ++text) {
    char escape[8];
    std::snprintf(escape, sizeof escape, "\\u%04x", *text);
    json += *text == '"' || *text == '\\' || static_cast<unsigned char>(*text) < ' ' ? escape : std::string(1, *text);
  }
  return json + '"';
}

}  // namespace

std::string fields(Facts facts) {
  std::string json;
  for (const Fact& fact : facts) {
    json += (json.empty() ? "" : ",") + quoted(fact.key) + ':';
    json += fact.text != nullptr ? quoted(fact.text) : std::to_string(fact.number);
  }
  return json;
}

std::string object(Origin origin, uint64_t image_base) {
  uint64_t address = origin.pc != nullptr ? reinterpret_cast<uint64_t>(origin.pc) - image_base : 0;
  return '{' + fields({{"address", address}, {"name", origin.name}, {"argument", origin.argument}}) + '}';
}

void Problems::add(const char* kind, Origin origin, Origin other, Facts facts, int64_t block, int32_t thread) {
  auto [at, is_new] = entries_.try_emplace({kind, origin.pc, other.pc});
  Entry& entry = at->second;
  if (is_new) entry = {entries_.size(), origin, other, fields(facts), block, block, 1, 0, thread};
  entry.blocks += block != entry.last_block;
  entry.last_block = block;
  ++entry.count;
  if (is_new) debugger::show_new_problem();
}

void Problems::write(std::string& json, uint64_t image_base, bool on_cube) const {
  for (const auto& [key, entry] : entries_) {
    json += '{' + fields({{"kind", std::get<0>(key)},
                          {"order", entry.order},
                          {"on_cube", on_cube},
                          {"first_block", entry.first_block},
                          {"blocks", entry.blocks},
                          {"count", entry.count},
                          {"thread", entry.thread}});
    json += ",\"origin\":" + object(entry.origin, image_base) + ",\"other\":" + object(entry.other, image_base);
    json += ",\"facts\":{" + entry.facts + "}},";
  }
}

}  // namespace foothill::engine
