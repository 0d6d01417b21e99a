// vkrun: -D BUG=0 --grid 2 --arg x=16:iota --arg y=16:zeros --arg '2[0]=ones' --arg '2[1]=zeros'
// REQUIRES: StorageBufferArrayNonUniformIndexing
#version 450
#extension GL_EXT_nonuniform_qualifier : require
#extension GL_KHR_shader_subgroup_ballot : require
layout(local_size_x = 8) in;
layout(binding = 0) readonly buffer X { float x[]; };
layout(binding = 1) writeonly buffer Y { float y[]; };
layout(binding = 2) readonly buffer Table { float entries[4]; } tables[2];
const int BUG = ${BUG};

void main() {
  uint i = gl_GlobalInvocationID.x;
  float sum = tables[nonuniformEXT(i % 2)].entries[0];
  sum += tables[BUG == 1 ? i % 2 : gl_WorkGroupID.x].entries[i % 4]; // 1: undefined-behavior
  if (subgroupInverseBallot(uvec4(BUG == 2 ? i : 5))) sum++; // 2: undefined-behavior
  sum += ldexp(0.25, int(i) + (BUG == 3 ? 114 : -200));
  sum += normalize(vec3(x[i] + (BUG == 4 ? 0 : 1))).x;
  y[i] = sum; // 3: undefined-behavior, 4: undefined-behavior
}
