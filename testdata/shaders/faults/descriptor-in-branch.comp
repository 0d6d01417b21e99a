// An index of descriptors has to be the same only for the invocations that take the branch.
// vkrun: -D BUG=0 --grid 2 --arg y=16:zeros --arg '1[0]=ones' --arg '1[1]=zeros'
// SwiftShader takes the first lane's index, also while that lane is inactive.
// XFAIL: swiftshader
#version 450
layout(local_size_x = 8) in;
layout(binding = 0) writeonly buffer Y { float y[]; };
layout(binding = 1) readonly buffer Table { float entries[4]; } tables[2];
const int BUG = ${BUG};

void main() {
  uint i = gl_GlobalInvocationID.x;
  for (uint k = 0; k < 2; k++)
    if ((BUG == 1 ? i / 2 : i) % 2 == k) y[i] = tables[i % 2].entries[1]; // 1: undefined-behavior
}
