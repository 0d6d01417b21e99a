// NVIDIA's driver 580 drops a negation under two maxima.
// vkrun: --grid 1 --block 1
// vkrun: --arg in_i32=-131072,70946041,1,-2147483647,-2147483647,2,262145,2,-1,-965068946,-2112305328,-1,18,2147483647,2049,-2147483647
// vkrun: --arg out_i32=ones
// vkrun: --arg v48=2
module {
  gpu.module @kernels {
    gpu.func @fuzz(%in_i32: memref<16xi32>, %out_i32: memref<7x192xi32>, %v48: i16) kernel {
      %t0 = arith.constant 8 : index
      %t1 = arith.constant 0 : index
      %v20 = memref.load %in_i32[%t1] : memref<16xi32>
      %t2 = arith.constant 0 : i16
      %t0_ = arith.constant 0 : i16
      %v114 = vector.from_elements %t0_, %v48, %t2, %v48 : vector<2x2xi16>
      %v115 = arith.constant dense<[[22295, 22126], [-1, -4193]]> : vector<2x2xi16>
      %t3 = arith.constant 0 : i32
      %v116 = vector.from_elements %t3, %v20 : vector<2xi32>
      %v117 = vector.contract {indexing_maps = [affine_map<(d0, d1) -> (d0, d1)>, affine_map<(d0, d1) -> (d1, d0)>, affine_map<(d0, d1) -> (d1)>], iterator_types = ["reduction", "parallel"], kind = #vector.kind<maxsi>} %v114, %v115, %v116 : vector<2x2xi16>, vector<2x2xi16> into vector<2xi32>
      %v216 = vector.extract %v117[1] : i32 from vector<2xi32>
      %v293 = arith.constant 4 : index
      memref.store %v216, %out_i32[%v293, %t0] : memref<7x192xi32>
      gpu.return
    }
  }
}
