// NVIDIA's driver 580 converts the absolute value of the least i32 as positive.
// vkrun: --grid 1 --block 1 --without Int64,Float16,StorageBuffer8BitAccess,StorageBuffer16BitAccess,GroupNonUniformShuffle,GroupNonUniformShuffleRelative
// vkrun: --arg out_f16=ones
// vkrun: --arg v133=-2147483648
module {
  gpu.module @kernels {
    gpu.func @fuzz(%out_f16: memref<2x64xf16>, %v133: i32) kernel {
      %t0 = arith.constant 4 : index
      %v137 = math.absi %v133 : i32
      %v142 = arith.sitofp %v137 : i32 to f16
      %v270 = arith.constant 0 : index
      memref.store %v142, %out_f16[%v270, %t0] : memref<2x64xf16>
      gpu.return
    }
  }
}
