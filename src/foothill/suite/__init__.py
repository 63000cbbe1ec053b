"""Many programs on several chips: finding them, running them here or on a Ray cluster, and reporting."""
