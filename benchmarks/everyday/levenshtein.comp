// The twin of levenshtein.mlir.
#version 450
#extension GL_EXT_shader_explicit_arithmetic_types : enable
layout(local_size_x = 256) in;
layout(binding = 0) readonly buffer W { uvec4 words[]; };
layout(binding = 1) readonly buffer T { uint8_t text[]; };
layout(binding = 2) writeonly buffer Y { uint y[]; };
void main() {
  uint i = gl_GlobalInvocationID.x;
  uvec4 word = words[i];
  uint own[16], row[16];
  for (uint j = 0; j < 16; j++) {
    own[j] = word[j / 4] >> j % 4 * 8 & 255;
    row[j] = j + 1;
  }
  for (uint k = 0; k < 96; k++) {
    uint letter = text[k], diagonal = k, left = k + 1;
    for (uint j = 0; j < 16; j++) {
      uint above = row[j];
      left = min(diagonal + uint(own[j] != letter), min(above, left) + 1);
      row[j] = left;
      diagonal = above;
    }
  }
  y[i] = row[15];
}
