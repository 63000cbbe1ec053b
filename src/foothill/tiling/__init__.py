"""Plans for Ascend C's Matmul: how a product is split between cores, and into blocks that fit a core's memories."""
