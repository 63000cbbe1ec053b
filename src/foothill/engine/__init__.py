"""The AI core: its tables, kernel binaries, and the worker processes in which the native engine runs them."""
