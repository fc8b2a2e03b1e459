define void @k(ptr %out) {
  %x = call range(i32 0, 16) i32 @llvm.nvvm.read.ptx.sreg.tid.x()
  %row = call i32 @llvm.nvvm.read.ptx.sreg.ctaid.y()
  call void @keep(i32 16, i32 %x, i32 0, i32 %row, i32 1)
  ret void
}
define i32 @other() {
  %width = call i32 @llvm.nvvm.read.ptx.sreg.ntid.x()
  ret i32 %width
}
