// The twin of modpow.mlir.
#version 450
#extension GL_EXT_shader_explicit_arithmetic_types : enable
layout(local_size_x = 256) in;
layout(binding = 0) readonly buffer X { uint x[]; };
layout(binding = 1) readonly buffer E { uint e[]; };
layout(binding = 2) writeonly buffer Y { uint y[]; };
uint times(uint a, uint b) { return uint(uint64_t(a) * b % 998244353ul); }
void main() {
  uint i = gl_GlobalInvocationID.x;
  uint power = 1, square = x[i];
  for (uint bits = e[i]; bits != 0; bits >>= 1) {
    if ((bits & 1) != 0) power = times(power, square);
    square = times(square, square);
  }
  y[i] = power;
}
