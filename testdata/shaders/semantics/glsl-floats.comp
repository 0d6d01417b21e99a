// The functions of floats in GLSL.std.450, inside their domains.
// vkrun: --grid 4 --arg x=256:random --arg y=16384:zeros
// SwiftShader's atan(-0, x) is pi for a positive x.
// XFAIL: swiftshader
#version 450
layout(local_size_x = 64) in;
layout(binding = 0) readonly buffer X { vec4 x[]; };
layout(binding = 1) writeonly buffer Y { vec4 y[]; };

uint at;
void put(vec4 v) { y[at++] = v; }

void main() {
  vec4 a = x[gl_GlobalInvocationID.x], b = x[(gl_GlobalInvocationID.x + 1) % 256], big = 9 * a, positive = abs(big) + 0.01;
  at = 64 * gl_GlobalInvocationID.x;
  put(round(big)); put(roundEven(big)); put(trunc(big)); put(floor(big)); put(ceil(big)); put(fract(big));
  put(abs(a)); put(sign(a)); put(radians(big)); put(degrees(a)); put(mod(big, b + 2));
  put(sin(big)); put(cos(big)); put(tan(a)); put(asin(a)); put(acos(a)); put(atan(big)); put(atan(a, b));
  put(sinh(big)); put(cosh(big)); put(tanh(big)); put(asinh(positive)); put(acosh(positive + 1)); put(atanh(0.9 * a));
  put(pow(positive, b)); put(exp(big)); put(exp2(big)); put(log(positive)); put(log2(positive));
  put(sqrt(positive)); put(inversesqrt(positive));
  put(min(a, b)); put(max(a, b)); put(clamp(big, vec4(-2), positive)); put(mix(a, big, b)); put(step(a, b));
  put(smoothstep(vec4(-1), positive, a)); put(fma(a, b, big));
  vec4 whole;
  ivec4 exponent;
  put(modf(big, whole)); put(whole);
  put(frexp(big, exponent)); put(vec4(exponent)); put(ldexp(a, exponent));
  put(vec4(length(a), distance(a, b), dot(a, b), length(a.x))); put(vec4(cross(a.xyz, b.xyz), 0));
  put(normalize(a)); put(faceforward(a, b, big.yzwx)); put(reflect(a, normalize(b))); put(refract(normalize(a), normalize(b), 1.3));
  mat3 m = mat3(a.xyz, b.xyz, a.wzy) + mat3(4);
  put(vec4(inverse(m) * b.xyz, determinant(m)));
  put(unpackUnorm4x8(packUnorm4x8(a))); put(unpackSnorm4x8(packSnorm4x8(a)));
  put(vec4(unpackUnorm2x16(packUnorm2x16(a.xy)), unpackSnorm2x16(packSnorm2x16(a.zw))));
  put(vec4(unpackHalf2x16(packHalf2x16(big.xy)), ivec2(big.zw)));
  put(vec4(lessThan(a, b)) + 2 * vec4(isnan(a)) + 4 * vec4(any(greaterThan(a, b)), all(notEqual(a, b)), 0, 0));
}
