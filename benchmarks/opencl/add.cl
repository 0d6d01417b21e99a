// kernels/add.mlir in OpenCL C, for an N that is a multiple of 4 * BLOCK.
__attribute__((reqd_work_group_size(BLOCK, 1, 1)))
kernel void add(global const float4 *restrict a, global const float4 *restrict b, global float4 *restrict c) {
  size_t i = get_global_id(0);
  c[i] = a[i] + b[i];
}
