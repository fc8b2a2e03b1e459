define internal void @named() {
  ret void
}
define ptx_kernel void @k(ptr %pointer) {
  call void asm sideeffect "call.uni ${0:c}, ();", "s"(ptr @named)
  call void %pointer()
  ret void
}
