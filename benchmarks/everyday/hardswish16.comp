// The twin of hardswish16.mlir.
#version 450
#extension GL_EXT_shader_explicit_arithmetic_types : enable
layout(local_size_x = 256) in;
layout(binding = 0) readonly buffer X { uvec4 x[]; };
layout(binding = 1) readonly buffer A { uvec4 scale[]; };
layout(binding = 2) readonly buffer B { uvec4 shift[]; };
layout(binding = 3) writeonly buffer Y { uvec4 y[]; };
void main() {
  uint i = gl_GlobalInvocationID.x;
  uvec4 words = x[i];
  f16vec2 v[4];
  for (int j = 0; j < 4; j++) v[j] = unpackFloat2x16(words[j]);
  for (int k = 0; k < 96; k++) {
    uvec4 a = scale[k], b = shift[k];
    for (int j = 0; j < 4; j++) {
      f16vec2 t = fma(v[j], unpackFloat2x16(a[j]), unpackFloat2x16(b[j]));
      v[j] = t * clamp(fma(t, f16vec2(0.1666259765625), f16vec2(0.5)), 0.0hf, 1.0hf);
    }
  }
  for (int j = 0; j < 4; j++) words[j] = packFloat2x16(v[j]);
  y[i] = words;
}
