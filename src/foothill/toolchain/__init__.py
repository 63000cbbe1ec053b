"""`bisheng`: builds Ascend C with g++, once for the host and once for each kind of core."""
