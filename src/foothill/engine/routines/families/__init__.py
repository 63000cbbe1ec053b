"""The high-level functions, by topic."""
