"""What the card did: the record of a run, the estimates for its kernels, and the ways to show them."""
