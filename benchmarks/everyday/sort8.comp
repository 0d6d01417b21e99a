// The twin of sort8.mlir.
#version 450
#extension GL_EXT_shader_explicit_arithmetic_types : enable
layout(local_size_x = 256) in;
layout(binding = 0) readonly buffer X { ivec4 x[]; };
layout(binding = 1) readonly buffer M { int masks[]; };
layout(binding = 2) writeonly buffer Y { ivec4 y[]; };
void order(inout int a, inout int b) {
  int low = min(a, b);
  b = max(a, b);
  a = low;
}
void main() {
  uint i = gl_GlobalInvocationID.x;
  ivec4 p = x[2 * i], q = x[2 * i + 1];
  for (int r = 0; r < 16; r++) {
    p ^= masks[r];
    q ^= masks[r];
    order(p.x, p.z); order(p.y, p.w); order(q.x, q.z); order(q.y, q.w);
    order(p.x, q.x); order(p.y, q.y); order(p.z, q.z); order(p.w, q.w);
    order(p.x, p.y); order(p.z, p.w); order(q.x, q.y); order(q.z, q.w);
    order(p.z, q.x); order(p.w, q.y);
    order(p.y, q.x); order(p.w, q.z);
    order(p.y, p.z); order(p.w, q.x); order(q.y, q.z);
  }
  y[2 * i] = p;
  y[2 * i + 1] = q;
}
