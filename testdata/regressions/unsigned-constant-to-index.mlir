// A constant of more than 32 bits keeps its top bit as a digit when it is cast as unsigned: 2^33 - 1 and 2^40 - 2.
// vkrun: --grid 1 --block 1 --arg out=zeros --expect out=8589934591,1099511627774,-1
gpu.module @kernels {
  gpu.func @cast(%out: memref<3xindex>) kernel {
    %c0 = arith.constant 0 : index
    %c1 = arith.constant 1 : index
    %c2 = arith.constant 2 : index
    %a = arith.constant -1 : i33
    %b = arith.constant -2 : i40
    %x = arith.index_castui %a : i33 to index
    %y = index.castu %b : i40 to index
    %z = arith.index_cast %a : i33 to index
    memref.store %x, %out[%c0] : memref<3xindex>
    memref.store %y, %out[%c1] : memref<3xindex>
    memref.store %z, %out[%c2] : memref<3xindex>
    gpu.return
  }
}
