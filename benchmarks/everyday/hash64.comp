// The twin of hash64.mlir.
#version 450
#extension GL_EXT_shader_explicit_arithmetic_types : enable
layout(local_size_x = 256) in;
layout(binding = 0) readonly buffer S { uint64_t seed[]; };
layout(binding = 1) readonly buffer M { uint64_t message[]; };
layout(binding = 2) writeonly buffer Y { uint64_t y[]; };
void main() {
  uint i = gl_GlobalInvocationID.x;
  uint64_t h = seed[i];
  for (int k = 0; k < 64; k++) {
    h += message[k];
    h = (h << 31 | h >> 33) * 0x9e3779b185ebca87ul;
  }
  h = (h ^ h >> 33) * 0xc2b2ae3d27d4eb4ful;
  y[i] = h ^ h >> 29;
}
