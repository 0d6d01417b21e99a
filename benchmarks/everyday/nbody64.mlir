// The pull of 256 masses on each body, in f64, with fused products and a softened distance.
// vkrun: -D N=524288 --small N=256 --grid ${N / 256} --block 256
!bodies = memref<${N}x4xf64>
gpu.module @kernels {
  gpu.func @nbody64(%bodies: !bodies, %masses: memref<256x4xf64>, %pull: !bodies) kernel {
    %i = gpu.global_id x
    %none = arith.constant dense<0.0> : vector<3xf64>
    %softening = arith.constant 0.015625 : f64
    %here = affine.vector_load %bodies[%i, 0] : !bodies, vector<3xf64>
    %total = affine.for %k = 0 to 256 iter_args(%sum = %none) -> vector<3xf64> {
      %there = affine.vector_load %masses[%k, 0] : memref<256x4xf64>, vector<3xf64>
      %mass = affine.load %masses[%k, 3] : memref<256x4xf64>
      %d = arith.subf %there, %here : vector<3xf64>
      %dx, %dy, %dz = vector.to_elements %d : vector<3xf64>
      %x = math.fma %dx, %dx, %softening : f64
      %xy = math.fma %dy, %dy, %x : f64
      %square = math.fma %dz, %dz, %xy : f64
      %inverse = math.rsqrt %square : f64
      %once = arith.mulf %mass, %inverse : f64
      %twice = arith.mulf %once, %inverse : f64
      %strength = arith.mulf %twice, %inverse : f64
      %strengths = vector.broadcast %strength : f64 to vector<3xf64>
      %next = vector.fma %d, %strengths, %sum : vector<3xf64>
      affine.yield %next : vector<3xf64>
    }
    affine.vector_store %total, %pull[%i, 0] : !bodies, vector<3xf64>
    gpu.return
  }
}
