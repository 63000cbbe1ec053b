"""The card process: it listens on a socket and answers the C calls of its clients."""
