"""aclnn: descriptors, executors, and the operators themselves, one module for each family."""
