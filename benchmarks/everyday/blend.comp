// The twin of blend.mlir.
#version 450
#extension GL_EXT_shader_explicit_arithmetic_types : enable
layout(local_size_x = 256) in;
layout(binding = 0) readonly buffer X { uint x[]; };
layout(binding = 1) readonly buffer O { uint opacity[]; };
layout(binding = 2) readonly buffer T { ivec4 tint[]; };
layout(binding = 3) writeonly buffer Y { uint y[]; };
void main() {
  uint i = gl_GlobalInvocationID.x;
  uvec4 pixel = uvec4(x[i]) >> uvec4(0, 8, 16, 24) & 255;
  for (int k = 0; k < 32; k++) pixel = uvec4(clamp(ivec4((pixel * opacity[k] + 127) / 255) + tint[k], 0, 255));
  y[i] = pixel.x | pixel.y << 8 | pixel.z << 16 | pixel.w << 24;
}
