func.func @elementwise(%i: i32, %n: index, %f: f32, %z: complex<f32>, %vi: vector<4xi8>, %vf: vector<2x3xf16>) {
  arith.addi %i, %i overflow<nsw, nuw> : i32
  arith.subi %i, %i overflow<nsw, nuw> : i32
  arith.muli %i, %i overflow<nsw, nuw> : i32
  arith.shli %i, %i overflow<nsw, nuw> : i32
  arith.divsi %i, %i exact : i32
  arith.divui %i, %i exact : i32
  arith.shrsi %i, %i exact : i32
  arith.shrui %i, %i exact : i32
  arith.ceildivsi %vi, %vi : vector<4xi8>
  arith.ceildivui %vi, %vi : vector<4xi8>
  arith.floordivsi %vi, %vi : vector<4xi8>
  arith.remsi %vi, %vi : vector<4xi8>
  arith.remui %vi, %vi : vector<4xi8>
  arith.andi %vi, %vi : vector<4xi8>
  arith.ori %vi, %vi : vector<4xi8>
  arith.xori %vi, %vi : vector<4xi8>
  arith.maxsi %vi, %vi : vector<4xi8>
  arith.maxui %vi, %vi : vector<4xi8>
  arith.minsi %vi, %vi : vector<4xi8>
  arith.minui %vi, %vi : vector<4xi8>
  arith.mulsi_extended %vi, %vi : vector<4xi8>
  arith.mului_extended %vi, %vi : vector<4xi8>
  arith.addf %f, %f fastmath<nnan,contract> : f32
  arith.subf %f, %f fastmath<nnan,contract> : f32
  arith.mulf %f, %f fastmath<nnan,contract> : f32
  arith.divf %f, %f fastmath<nnan,contract> : f32
  arith.remf %f, %f fastmath<nnan,contract> : f32
  arith.maximumf %f, %f fastmath<nnan,contract> : f32
  arith.minimumf %f, %f fastmath<nnan,contract> : f32
  arith.maxnumf %f, %f fastmath<nnan,contract> : f32
  arith.minnumf %f, %f fastmath<nnan,contract> : f32
  math.absi %i : i32
  math.ctlz %i : i32
  math.cttz %i : i32
  math.ctpop %i : i32
  math.absf %vf : vector<2x3xf16>
  math.acos %vf : vector<2x3xf16>
  math.acosh %vf : vector<2x3xf16>
  math.asin %vf : vector<2x3xf16>
  math.asinh %vf : vector<2x3xf16>
  math.atan %vf : vector<2x3xf16>
  math.atanh %vf : vector<2x3xf16>
  math.cbrt %vf : vector<2x3xf16>
  math.ceil %vf : vector<2x3xf16>
  math.cos %vf : vector<2x3xf16>
  math.cosh %vf : vector<2x3xf16>
  math.erf %vf : vector<2x3xf16>
  math.erfc %vf : vector<2x3xf16>
  math.exp %vf : vector<2x3xf16>
  math.exp2 %vf : vector<2x3xf16>
  math.expm1 %vf : vector<2x3xf16>
  math.floor %vf : vector<2x3xf16>
  math.log %vf : vector<2x3xf16>
  math.log10 %vf : vector<2x3xf16>
  math.log1p %vf : vector<2x3xf16>
  math.log2 %vf : vector<2x3xf16>
  math.round %vf : vector<2x3xf16>
  math.roundeven %vf : vector<2x3xf16>
  math.rsqrt %vf : vector<2x3xf16>
  math.sin %vf : vector<2x3xf16>
  math.sincos %vf : vector<2x3xf16>
  math.sinh %vf : vector<2x3xf16>
  math.sqrt %vf : vector<2x3xf16>
  math.tan %vf : vector<2x3xf16>
  math.tanh %vf : vector<2x3xf16>
  math.trunc %vf : vector<2x3xf16>
  math.isfinite %vf : vector<2x3xf16>
  math.isinf %vf : vector<2x3xf16>
  math.isnan %vf : vector<2x3xf16>
  math.isnormal %vf : vector<2x3xf16>
  math.atan2 %f, %f fastmath<fast> : f32
  math.copysign %f, %f fastmath<fast> : f32
  math.powf %f, %f fastmath<fast> : f32
  index.add %n, %n
  index.sub %n, %n
  index.mul %n, %n
  index.divs %n, %n
  index.divu %n, %n
  index.ceildivs %n, %n
  index.ceildivu %n, %n
  index.floordivs %n, %n
  index.rems %n, %n
  index.remu %n, %n
  index.maxs %n, %n
  index.maxu %n, %n
  index.mins %n, %n
  index.minu %n, %n
  index.shl %n, %n
  index.shrs %n, %n
  index.shru %n, %n
  index.and %n, %n
  index.or %n, %n
  index.xor %n, %n
  complex.re %z : complex<f32>
  complex.im %z : complex<f32>
  complex.abs %z : complex<f32>
  complex.angle %z : complex<f32>
  complex.neg %z : complex<f32>
  complex.conj %z : complex<f32>
  complex.sign %z : complex<f32>
  complex.sqrt %z : complex<f32>
  complex.rsqrt %z : complex<f32>
  complex.exp %z : complex<f32>
  complex.expm1 %z : complex<f32>
  complex.log %z : complex<f32>
  complex.log1p %z : complex<f32>
  complex.sin %z : complex<f32>
  complex.cos %z : complex<f32>
  complex.tan %z : complex<f32>
  complex.tanh %z : complex<f32>
  complex.add %z, %z : complex<f32>
  complex.sub %z, %z : complex<f32>
  complex.mul %z, %z : complex<f32>
  complex.div %z, %z : complex<f32>
  complex.atan2 %z, %z : complex<f32>
  complex.pow %z, %z : complex<f32>
  complex.eq %z, %z : complex<f32>
  complex.neq %z, %z : complex<f32>
  %sum, %carry = arith.addui_extended %i, %i : i32, i1
  %less = arith.cmpi ult, %vi, %vi : vector<4xi8>
  %unordered = arith.cmpf uno, %f, %f fastmath<ninf> : f32
  arith.negf %f : f32
  arith.select %carry, %vf, %vf : vector<2x3xf16>
  arith.select %less, %vi, %vi : vector<4xi1>, vector<4xi8>
  %wide = arith.extsi %i : i32 to i64
  arith.extui %less : vector<4xi1> to vector<4xi4>
  arith.trunci %i overflow<nsw> : i32 to i16
  arith.extf %f : f32 to f64
  arith.truncf %f toward_zero : f32 to bf16
  arith.sitofp %i : i32 to f16
  arith.uitofp %i : i32 to f32
  arith.fptosi %f : f32 to i8
  arith.fptoui %f : f32 to i64
  arith.index_cast %i : i32 to index
  arith.index_castui %n : index to i8
  arith.bitcast %f : f32 to i32
  math.ipowi %i, %i : i32
  math.fpowi %f, %wide : f32, i64
  math.fma %f, %f, %f : f32
  math.clampf %f to [%f, %f] : f32
  index.cmp sge(%n, %n)
  index.casts %n : index to i32
  index.castu %i : i32 to index
  index.sizeof
  complex.create %f, %f : complex<f32>
  complex.powi %z, %i : complex<f32>, i32
  complex.bitcast %z : complex<f32> to i64
  return
}

#location = loc("kernel.py":3:4)
!pair = vector<2xf32>
func.func @constants(%n: index) -> (f32 {llvm.noundef}) attributes {note = "a\"b\n", sizes = [1, 2.5, [true]], "odd name"} {
  arith.constant true loc(#location)
  arith.constant 255 : i8 loc(callsite("f"("a.cc":1:2) at "b.cc":3:4))
  arith.constant -9223372036854775808 : i64
  arith.constant 0xFFFFFFFF : i32
  arith.constant 0. : f32
  arith.constant -0.0 : f64
  arith.constant 0.1 : bf16
  arith.constant 6.1e-5 : f16
  arith.constant 65520.0 : f16
  arith.constant 1.0e-45 : f32
  arith.constant 0x7FC00001 : f32
  arith.constant dense<1.5> : !pair
  arith.constant dense<[[true, false], [false, true]]> : vector<2x2xi1>
  arith.constant dense<"0x0100FFFF"> : vector<2xi16>
  arith.constant dense<"0x0501"> : vector<9xi1>
  arith.constant dense<7> : vector<index>
  arith.constant dense<[(1.0, 2.0), (3.0, -4.0)]> : tensor<2xcomplex<f32>>
  index.constant -3
  index.bool.constant false
  complex.constant [1.0 : f32, -2.0 : f32] : complex<f32>
  ub.poison : vector<2xi32>
  %table = arith.constant dense<[1.0, 2.0]> : tensor<2xf32>
  %x = tensor.extract %table[%n] : tensor<2xf32>
  return %x : f32
}
