// The twin of nbody64.mlir.
#version 450
#extension GL_EXT_shader_explicit_arithmetic_types : enable
layout(local_size_x = 256) in;
layout(binding = 0) readonly buffer B { dvec4 bodies[]; };
layout(binding = 1) readonly buffer M { dvec4 masses[]; };
layout(binding = 2) writeonly buffer P { dvec4 pull[]; };
void main() {
  uint i = gl_GlobalInvocationID.x;
  dvec3 here = bodies[i].xyz, sum = dvec3(0);
  for (int k = 0; k < 256; k++) {
    dvec4 there = masses[k];
    dvec3 d = there.xyz - here;
    double inverse = inversesqrt(fma(d.z, d.z, fma(d.y, d.y, fma(d.x, d.x, 0.015625lf))));
    precise double strength = there.w * inverse * inverse * inverse;
    sum = fma(d, dvec3(strength), sum);
  }
  pull[i].xyz = sum;
}
