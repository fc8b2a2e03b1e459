define void @f(ptr %to, float %x, double %y, i1 %c) {
  %stored = fneg float %x
  %chosen = select i1 %c, float %stored, float 1.0
  store float %chosen, ptr %to
  %added = fneg float %x
  %sum = fadd float %added, %x
  %computed = fneg float %sum
  store float %computed, ptr %to
  %square = fmul double %y, %y
  %positive = call double @llvm.fabs.f64(double %square)
  store double %positive, ptr %to
  %negative = call float @llvm.copysign.f32(float %x, float -1.0)
  store float %negative, ptr %to
  ret void
}
