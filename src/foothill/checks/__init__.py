"""The sanitizer's bookkeeping on the host side. It knows bytes and order, and nothing about CANN."""
