// A sorting network for eight signed keys in a private array, run under 16 masks.
// vkrun: -D N=2097152 --small N=1024 --grid ${N / 256} --block 256 --arg x=wide --arg masks=wide
!eight = memref<8xi32, #gpu.address_space<private>>
!keys = memref<${N * 8}xi32>
gpu.module @kernels {
  func.func @order(%v: !eight, %i: index, %j: index) {
    %a = memref.load %v[%i] : !eight
    %b = memref.load %v[%j] : !eight
    %low = arith.minsi %a, %b : i32
    %high = arith.maxsi %a, %b : i32
    memref.store %low, %v[%i] : !eight
    memref.store %high, %v[%j] : !eight
    return
  }
  gpu.func @sort8(%x: !keys, %masks: memref<16xi32>, %y: !keys) private(%v: !eight) kernel {
    %i = gpu.global_id x
    %c0 = arith.constant 0 : index
    %c1 = arith.constant 1 : index
    %c2 = arith.constant 2 : index
    %c3 = arith.constant 3 : index
    %c4 = arith.constant 4 : index
    %c5 = arith.constant 5 : index
    %c6 = arith.constant 6 : index
    %c7 = arith.constant 7 : index
    %keys = affine.vector_load %x[%i * 8] : !keys, vector<8xi32>
    vector.store %keys, %v[%c0] : !eight, vector<8xi32>
    affine.for %round = 0 to 16 {
      %mask = affine.load %masks[%round] : memref<16xi32>
      affine.for %k = 0 to 8 {
        %key = affine.load %v[%k] : !eight
        %masked = arith.xori %key, %mask : i32
        affine.store %masked, %v[%k] : !eight
      }
      func.call @order(%v, %c0, %c2) : (!eight, index, index) -> ()
      func.call @order(%v, %c1, %c3) : (!eight, index, index) -> ()
      func.call @order(%v, %c4, %c6) : (!eight, index, index) -> ()
      func.call @order(%v, %c5, %c7) : (!eight, index, index) -> ()
      func.call @order(%v, %c0, %c4) : (!eight, index, index) -> ()
      func.call @order(%v, %c1, %c5) : (!eight, index, index) -> ()
      func.call @order(%v, %c2, %c6) : (!eight, index, index) -> ()
      func.call @order(%v, %c3, %c7) : (!eight, index, index) -> ()
      func.call @order(%v, %c0, %c1) : (!eight, index, index) -> ()
      func.call @order(%v, %c2, %c3) : (!eight, index, index) -> ()
      func.call @order(%v, %c4, %c5) : (!eight, index, index) -> ()
      func.call @order(%v, %c6, %c7) : (!eight, index, index) -> ()
      func.call @order(%v, %c2, %c4) : (!eight, index, index) -> ()
      func.call @order(%v, %c3, %c5) : (!eight, index, index) -> ()
      func.call @order(%v, %c1, %c4) : (!eight, index, index) -> ()
      func.call @order(%v, %c3, %c6) : (!eight, index, index) -> ()
      func.call @order(%v, %c1, %c2) : (!eight, index, index) -> ()
      func.call @order(%v, %c3, %c4) : (!eight, index, index) -> ()
      func.call @order(%v, %c5, %c6) : (!eight, index, index) -> ()
    }
    %sorted = vector.load %v[%c0] : !eight, vector<8xi32>
    affine.vector_store %sorted, %y[%i * 8] : !keys, vector<8xi32>
    gpu.return
  }
}
