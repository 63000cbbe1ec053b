/* Gathers the list of kernels. Only what they reach stays in an image. */
SECTIONS {
  .foothill_kernels : ALIGN(8) {
    HIDDEN(foothill_kernels_begin = .);
    KEEP(*(.data*._ZN8foothill8enrolledI*))
    HIDDEN(foothill_kernels_end = .);
  }
}
INSERT BEFORE .data;
VERSION { { global: foothill_image; local: *; }; }
