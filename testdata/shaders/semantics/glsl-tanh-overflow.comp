// Vulkan's tanh is only as good as sinh over cosh, which is NaN once they overflow. SwiftShader's is.
// vkrun: --grid 1 --arg x=-100,-80,-9,-2,-1,-0.5,0.25,0.5,1,2,3,5,9,30,80,100 --arg y=16:zeros --allow inconclusive
#version 450
layout(local_size_x = 16) in;
layout(binding = 0) readonly buffer X { float x[]; };
layout(binding = 1) writeonly buffer Y { float y[]; };

void main() { y[gl_GlobalInvocationID.x] = tanh(x[gl_GlobalInvocationID.x]); }
