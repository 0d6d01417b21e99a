// Workgroup memory is written as bytes, and read as vectors of i32 and as i64.
// vkrun: --grid 1 --block 64 --print words --print longs
gpu.module @kernels {
  gpu.func @workgroup_punned(%words: memref<16xi32>, %longs: memref<8xi64>)
      workgroup(%bytes: memref<64xi8, #gpu.address_space<workgroup>>) kernel {
    %c0 = arith.constant 0 : index
    %c4 = arith.constant 4 : index
    %c8 = arith.constant 8 : index
    %i3 = arith.constant 3 : i32
    %i7 = arith.constant 7 : i32
    %t = gpu.thread_id x
    %x = arith.index_cast %t : index to i32
    %scaled = arith.muli %x, %i7 : i32
    %value = arith.addi %scaled, %i3 : i32
    %byte = arith.trunci %value : i32 to i8
    memref.store %byte, %bytes[%t] : memref<64xi8, #gpu.address_space<workgroup>>
    gpu.barrier
    %as_words = memref.view %bytes[%c0][] : memref<64xi8, #gpu.address_space<workgroup>> to memref<16xi32, #gpu.address_space<workgroup>>
    %as_longs = memref.view %bytes[%c0][] : memref<64xi8, #gpu.address_space<workgroup>> to memref<8xi64, #gpu.address_space<workgroup>>
    %has_vector = arith.cmpi ult, %t, %c4 : index
    scf.if %has_vector {
      %at = arith.muli %t, %c4 : index
      %four = vector.load %as_words[%at] : memref<16xi32, #gpu.address_space<workgroup>>, vector<4xi32>
      vector.store %four, %words[%at] : memref<16xi32>, vector<4xi32>
    }
    %has_long = arith.cmpi ult, %t, %c8 : index
    scf.if %has_long {
      %long = memref.load %as_longs[%t] : memref<8xi64, #gpu.address_space<workgroup>>
      memref.store %long, %longs[%t] : memref<8xi64>
    }
    gpu.return
  }
}

// CHECK: [403769859, 875374111, 1346978363, 1818582615, -2004780429, -1533176177, -1061571925, -589967673, -118363421, 336398079, 808002075, 1279606327, 1751210579, -2072152465, -1600548213, -1128943961]
// CHECK: [3759703178913843715, 7810752857846137403, -6584941536931120525, -2533891857998826837, 1444818751918828259, 5495867327027683867, -8899827067749574061, -4848777388817280373]
