// Each is faulty unless it is `fixed`. They run on 3 blocks of 64 threads, with 256 bytes of dynamic UB, and `cells`
// has 192 zeros. A comment gives the finding of its line, with words that it must have.
#define MISTAKE(name) __global__ void name(bool fixed, int32_t* cells)

MISTAKE(neighbour_in_the_warp) {
  cells[global_number()] = 1;  // error: thread-race: thread 1 writes GM, which thread 0 reads
  if (fixed) asc_threadfence_block();
  [[maybe_unused]] volatile int32_t seen = cells[global_number() ^ 1];
}

MISTAKE(warp_function_between_warps) {
  cells[global_number()] = 1;  // error: thread-race: thread 32 writes GM, which thread 0 reads
  fixed ? asc_syncthreads() : void(asc_activemask());
  [[maybe_unused]] volatile int32_t seen = cells[global_number() ^ 32];
}

MISTAKE(blocks_share_an_output) {
  cells[fixed ? global_number() : threadIdx.x] = blockIdx.x;  // error: thread-race: which thread 0 of block 0 writes
}

MISTAKE(same_value) {
  if (!fixed || global_number() == 0) cells[0] = 1;  // warning: thread-race: thread 1 stores the same value
}

MISTAKE(counter_is_cleared_late) {
  if (threadIdx.x == 0) cells[blockIdx.x] = 0;
  if (fixed) asc_syncthreads();
  asc_atomic_add(&cells[blockIdx.x], 1);  // error: thread-race: thread 1 atomically updates GM, which thread 0 writes
}

MISTAKE(fence_is_too_narrow) {
  if (threadIdx.x != 0) return;
  cells[1 + blockIdx.x] = 1;
  fixed ? asc_threadfence() : asc_threadfence_block();
  if (asc_atomic_add(cells, 1) == 2) cells[9] = cells[1];  // error: thread-race: thread 0 of block 0 writes
}

MISTAKE(store_follows_the_fence) {
  if (threadIdx.x != 0) return;
  if (fixed) cells[1 + blockIdx.x] = 1;
  asc_threadfence();
  if (!fixed) cells[1 + blockIdx.x] = 1;
  if (asc_atomic_add(cells, 1) == 2) cells[9] = cells[1];  // error: thread-race: thread 0 of block 0 writes
}

MISTAKE(early_return) {
  if (!fixed && threadIdx.x >= 40) return;
  asc_syncthreads();  // error: deadlock: only 40 of the block's 64 threads
}

MISTAKE(barriers_in_branches) {
  if (fixed || threadIdx.x < 32) {
    asc_syncthreads();  // error: deadlock: thread 32 waits here
  } else {
    asc_syncthreads();
  }
}

MISTAKE(nobody_sets_the_flag) {
  __ubuf__ volatile int32_t flag;
  if (threadIdx.x == 0) flag = fixed;
  asc_syncthreads();
  while (threadIdx.x == 5 && flag == 0) {  // error: deadlock: thread 5 of block 0
  }
}

MISTAKE(past_the_allocation) {
  cells[global_number() + !fixed] = 1;  // error: out-of-bounds: thread 63 of block 2
}

MISTAKE(past_the_dynamic_ub) {
  extern __ubuf__ int32_t tile[];
  tile[threadIdx.x + !fixed] = 1;  // error: out-of-bounds: thread 63 of block 0 and 2 more
}

MISTAKE(misaligned_word) {
  if (global_number() == 70) *(int32_t*)((char*)cells + (fixed ? 4 : 2)) = 1;  // error: misaligned: thread 6 of block 1
}

MISTAKE(histogram_is_not_cleared) {
  __ubuf__ int32_t bins[64];
  if (fixed) bins[threadIdx.x] = 0;
  asc_atomic_add(&bins[threadIdx.x], 1);  // warning: uninitialized: asc_atomic_add updates a value in UB
}

MISTAKE(tile_is_half_filled) {
  __ubuf__ int32_t tile[64];
  if (fixed || threadIdx.x < 32) tile[threadIdx.x] = 0;
  cells[global_number()] = tile[threadIdx.x];  // warning: uninitialized: thread 32 of block 0
}

MISTAKE(wide_atomic_in_ub) {
  __ubuf__ int64_t total;
  asc_atomic_exch(fixed ? (int64_t*)cells : &total, 1);  // error: unsupported-dtype: only in GM
}

MISTAKE(odd_width) {
  asc_shfl(1, 0, fixed ? 8 : 6);  // error: param-range: width of 6
}

MISTAKE(failed_assertion) {
  assert(fixed || global_number() != 100);  // error: kernel-fault: thread 36 of block 1
}
