"""The operators, with one module for each family. Each is found by itself."""
