// The twin of mix.mlir. It includes no header, so that clang alone compiles it.
#define __global__ __attribute__((global))
#define __device__ __attribute__((device))
#define __shared__ __attribute__((shared))
#define __constant__ __attribute__((constant))

__constant__ float table[4] = {1, 2, 3, 4};

__device__ float at(const float *p, long i) { return p[i]; }

extern "C" __global__ void mix(float *out, int n, const float *in, float scale, long i,
                               signed char c, short h, double d) {
  __shared__ float tile[64];
  tile[n] = at(in, i) * scale;
  out[n] = at(tile, i) * table[i];
}
