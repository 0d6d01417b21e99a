// The twin of dense8.mlir.
#version 450
#extension GL_EXT_shader_explicit_arithmetic_types : enable
#extension GL_EXT_spirv_intrinsics : require
spirv_instruction(extensions = ["SPV_KHR_integer_dot_product"], capabilities = [6018, 6019], id = 4452)
int mixedDot(int signedBytes, int unsignedBytes, spirv_literal int format);
layout(local_size_x = 256) in;
layout(binding = 0) readonly buffer X { ivec4 x[]; };
layout(binding = 1) readonly buffer W { ivec4 w[]; };
layout(binding = 2) writeonly buffer Y { int y[]; };
int dot16(ivec4 a, ivec4 b) {
  return mixedDot(a.x, b.x, 0) + mixedDot(a.y, b.y, 0) + mixedDot(a.z, b.z, 0) + mixedDot(a.w, b.w, 0);
}
void main() {
  uint i = gl_GlobalInvocationID.x;
  ivec4 low = x[2 * i], high = x[2 * i + 1];
  int best = 0;
  for (int unit = 0; unit < 64; unit++) best = max(best, dot16(w[2 * unit], low) + dot16(w[2 * unit + 1], high));
  y[i] = best;
}
