// The twin of dequant4.mlir.
#version 450
#extension GL_EXT_shader_explicit_arithmetic_types : enable
layout(local_size_x = 256) in;
layout(binding = 0) readonly buffer W { uint w[]; };
layout(binding = 1) readonly buffer S { float16_t scales[]; };
layout(binding = 2) readonly buffer X { vec4 x[]; };
layout(binding = 3) writeonly buffer Y { float y[]; };
void main() {
  uint i = gl_GlobalInvocationID.x, n = gl_NumWorkGroups.x * 256;
  float sum = 0;
  for (uint k = 0; k < 64; k++) {
    uint word = w[k * n + i];
    vec4 low = x[2 * k], high = x[2 * k + 1];
    float group = 0;
    for (int j = 0; j < 4; j++) group = fma(float(int(word >> 4 * j & 15) - 8), low[j], group);
    for (int j = 0; j < 4; j++) group = fma(float(int(word >> 4 * j + 16 & 15) - 8), high[j], group);
    sum = fma(group, float(scales[k * n + i]), sum);
  }
  y[i] = sum;
}
