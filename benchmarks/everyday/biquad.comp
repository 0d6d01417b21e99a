// The twin of biquad.mlir.
#version 450
#extension GL_EXT_shader_explicit_arithmetic_types : enable
layout(local_size_x = 256) in;
layout(binding = 0) readonly buffer A { ivec4 a[]; };
layout(binding = 1) readonly buffer X { int x[]; };
layout(binding = 2) writeonly buffer Y { int y[]; };
void main() {
  uint i = gl_GlobalInvocationID.x;
  i64vec4 c = i64vec4(a[i]);
  int x1 = 0, y1 = 0, y2 = 0;
  for (int k = 0; k < 256; k++) {
    int x0 = x[k];
    int64_t sum = (1l << 27) + c.x * x0 + c.y * x1 + c.z * y1 + c.w * y2;
    x1 = x0;
    y2 = y1;
    y1 = clamp(int(sum >> 28), -8388608, 8388607);
  }
  y[i] = y1;
}
