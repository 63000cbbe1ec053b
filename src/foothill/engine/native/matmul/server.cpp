#include "matmul/server.h"

#include <deque>

#include "matmul/tscm.h"

namespace foothill::engine::matmul {
namespace {

constexpr uint64_t kClientMark = uint64_t{1} << 40;
constexpr uint64_t kWorkspaceBytes = 16 << 20, kMessageBytes = 32 << 10;  // the latter for each block

struct Request {
  const Core& client;
  Origin origin;
  const Work& work;
  bool paired;
  Knowledge knowledge;  // the sender's, and then the answer's
  bool done = false;
};

// By block and vector core. A null says that the client has left.
using Mailboxes = std::map<std::pair<int64_t, int64_t>, std::deque<Request*>>;

struct Client {
  bool joined = false;
  Ordering::Clock last_message{};
};

struct Server {
  abi::ServeMatmuls setup{};
};

std::deque<Request*>& mailbox(Core& core, int64_t client) {
  return core.meeting().shared<Mailboxes>()[{core.assignment().first_block, client}];
}

void post(Core& core, Request* request) {
  core.meeting().change([&] { mailbox(core, core.assignment().sub_block).push_back(request); });
}

void claim_workspace(Core& core, Origin origin, uint64_t start) {
  const Allocation* allocation = core.allocation_at(start);
  uint64_t bytes = allocation != nullptr ? std::max(allocation->requested.end, start) - start : 0;
  if (bytes < kWorkspaceBytes) {
    return core.report("matmul_workspace", origin, {{"bytes", bytes}, {"needed", kWorkspaceBytes}, {"null", !start}});
  }
  start += core.assignment().first_block * kMessageBytes;
  core.touched[kWritten].assign({start, start + kMessageBytes}, true);  // so that two streams cannot share it
}

void serve(Core& core, Origin origin, const abi::ServeMatmuls& setup) {
  int64_t clients = core.assignment().kernel->vector_cores;
  if (clients == 0) core.fail("matmul_mistake", origin, {{"mistake", "no_clients"}});
  if (core.arch() == 2201) claim_workspace(core, origin, setup.workspace);  // later chips have a memory for messages
  core.unit<Server>().setup = setup;
  int64_t client = 0, turn = 0;
  for (uint64_t present = (1 << clients) - 1; present != 0;) {
    Request* request = nullptr;
    core.wait_until(origin, -1, [&] {
      for (int64_t tried = 0; tried < clients; ++tried) {
        std::deque<Request*>& box = mailbox(core, client = (client + 1) % clients);
        if ((present >> client & 1) == 0 || box.empty()) continue;
        request = box.front();
        if (request != nullptr && request->paired && client != turn) continue;
        box.pop_front();
        return true;
      }
      return false;
    });
    if (request == nullptr) {
      present &= ~(uint64_t{1} << client);
      continue;
    }
    if (request->paired) turn = (turn + 1) % clients;
    core.traffic.acquire(request->knowledge);
    request->work(core, as_served(core, request->client, request->origin));
    request->knowledge = core.traffic.release(Pipe::FIX);
    core.meeting().change([&] { request->done = true; });
  }
}

void join(Core& core, Origin origin, const abi::JoinServer&) {
  if (core.assignment().kernel->cube_cores == 0) core.fail("matmul_mistake", origin, {{"mistake", "no_server"}});
  core.unit<Client>().joined = true;
}

void leave(Core& core, Origin, const abi::LeaveServer&) {
  core.unit<Client>().joined = false;
  post(core, nullptr);
}

const Handler<abi::ServeMatmuls> kServe{serve, Chips::kSplit};
const Handler<abi::JoinServer> kJoin{join, Chips::kSplit};
const Handler<abi::LeaveServer> kLeave{leave, Chips::kSplit};

}  // namespace

Knowledge on_cube(Core& core, Origin origin, const Work& work, bool paired) {
  if (core.on_cube()) return work(core, origin), Knowledge{};
  Client& client = core.unit<Client>();
  if (!client.joined) core.fail("matmul_mistake", origin, {{"mistake", "not_registered"}});
  core.ordering.acquire(Pipe::S, client.last_message);  // it writes each message into the same bytes of UB
  core.ordering.drain(Pipe::MTE3);
  client.last_message = core.ordering.release(Pipe::MTE3);
  Request request{core, origin, work, paired, core.traffic.release(Pipe::MTE3)};
  post(core, &request);
  core.wait_until(origin, -1, [&] { return request.done; });
  return request.knowledge;
}

void hand_over(Core& core, Origin origin, const abi::Operand& destination) {
  if (core.spans[0].ranges().empty()) return;
  uint64_t from = core.local_base(Memory::L1) + destination.address;
  on_cube(core, origin, [&](Core& cube, Origin here) {
    follow(cube, Pipe::MTE2, Pipe::MTE1);
    Step step(cube, here, Pipe::MTE2);
    auto to = reinterpret_cast<uint64_t>(step.write(0, {destination.address, 0, Memory::L1}, core.spans[0]));
    for (Range span : core.spans[0].ranges()) {
      std::memcpy(reinterpret_cast<void*>(to + span.start), reinterpret_cast<void*>(from + span.start),
                  span.end - span.start);
      cube.written_bits(to).copy(span.shifted(to), core.written_bits(from), from + span.start);
    }
    follow(cube, Pipe::MTE1, Pipe::MTE2);
  });
}

bool has_server(Core& core) { return !core.on_cube() && core.unit<Client>().joined; }

const abi::MatmulCallbacks& served_callbacks(Core& cube, uint32_t place) {
  return cube.unit<Server>().setup.callbacks[place % abi::kMaxMatmuls];
}

Origin as_served(const Core& server, const Core& client, Origin origin) {
  if (&server == &client || origin.pc == nullptr) return origin;
  uint64_t offset = reinterpret_cast<uint64_t>(origin.pc) - client.assignment().image->base();
  origin.pc = reinterpret_cast<const void*>(server.assignment().image->base() + kClientMark + offset);
  return origin;
}

}  // namespace foothill::engine::matmul
