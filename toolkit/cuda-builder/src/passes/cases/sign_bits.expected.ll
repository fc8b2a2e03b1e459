define void @f(ptr %to, float %x, double %y, i1 %c) {
  %1 = call float asm "xor.b32 $0, $1, 0x80000000;", "=f,f"(float %x)
  %chosen = select i1 %c, float %1, float 1.000000e+00
  store float %chosen, ptr %to, align 4
  %added = fneg float %x
  %sum = fadd float %added, %x
  %computed = fneg float %sum
  store float %computed, ptr %to, align 4
  %square = fmul double %y, %y
  %2 = call double asm "and.b64 $0, $1, 0x7fffffffffffffff;", "=d,d"(double %square)
  store double %2, ptr %to, align 8
  %3 = call float asm "or.b32 $0, $1, 0x80000000;", "=f,f"(float %x)
  store float %3, ptr %to, align 4
  ret void
}
