"""The CANN-shaped tree that programs build against, and its sources: client, headers and CMake modules."""
