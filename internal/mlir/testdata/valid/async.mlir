async.func private @twice(%x: !async.value<f32>) -> (!async.token, !async.value<f32>) {
  %v = await %x : !async.value<f32>
  %sum = arith.addf %v, %v : f32
  return %sum : f32
}

func.func @tasks(%size: index, %x: f32) -> f32 {
  %first, %one = async.execute -> !async.value<f32> {
    async.yield %x : f32
  }
  %second = async.execute [%first] (%one as %v: !async.value<f32>) attributes {note} {
    async.yield
  }
  %third, %two = async.call @twice(%one) : (!async.value<f32>) -> (!async.token, !async.value<f32>)
  %group = async.create_group %size : !async.group
  %rank = async.add_to_group %second, %group : !async.token
  async.await_all %group
  async.await %third : !async.token
  %result = async.await %two : !async.value<f32>
  return %result : f32
}

func.func @lifetimes(%a: memref<4xf32>, %b: memref<*xi32>, %size: index, %owned: i1) {
  %longer = memref.realloc %a(%size) {alignment = 8} : memref<4xf32> to memref<?xf32>
  %fixed = memref.realloc %longer : memref<?xf32> to memref<2xf32>
  %owns:2 = bufferization.dealloc (%fixed : memref<2xf32>) if (%owned) retain (%b, %fixed : memref<*xi32>, memref<2xf32>)
  bufferization.dealloc (%fixed, %b : memref<2xf32>, memref<*xi32>) if (%owns#1, %owns#0)
  %none = bufferization.dealloc retain (%b : memref<*xi32>)
  return
}

func.func @runtime(%token: !async.token, %value: !async.value<f32>, %group: !async.group) {
  async.runtime.add_ref %token {count = 2 : i64} : !async.token
  async.runtime.await %group : !async.group
  %failed = async.runtime.is_error %value : !async.value<f32>
  async.runtime.drop_ref %token {count = 1 : i64} : !async.token
  %threads = async.runtime.num_worker_threads : index
  return
}

func.func @coroutine(%x: f32, %n: index) -> !async.value<f32> {
  %token = async.runtime.create : !async.token
  %value = async.runtime.create : !async.value<f32>
  %group = async.runtime.create_group %n : !async.group
  %id = async.coro.id
  %handle = async.coro.begin %id
  %rank = async.runtime.add_to_group %token, %group : !async.token
  %state = async.coro.save %handle
  async.runtime.resume %handle
  async.runtime.await_and_resume %group, %handle : !async.group
  async.coro.suspend %state, ^end, ^resume, ^free
^resume:
  async.runtime.store %x, %value : <f32>
  %y = async.runtime.load %value : !async.value<f32>
  async.runtime.set_available %value : !async.value<f32>
  async.runtime.set_error %token : !async.token
  cf.br ^free
^free:
  async.coro.free %id, %handle
  cf.br ^end
^end:
  async.coro.end %handle
  return %value : !async.value<f32>
}
