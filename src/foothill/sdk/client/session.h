// This process's link to the card.
#pragma once

namespace foothill::session {

// A new connection for one thread's calls, or -1 if there is no card. The first one joins the card.
int open_channel();
void close_channel(int fd);

// Whether this process, and not just its parent, has joined.
bool joined();

// Says once that the card is gone.
void report_loss();

}  // namespace foothill::session
