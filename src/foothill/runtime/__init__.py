"""The card's state and behaviour: devices, memory, streams, events, graphs and kernels. It knows no C.

One lock, `Scheduler.lock`, guards everything here. It is released while a thread waits or computes.
"""
