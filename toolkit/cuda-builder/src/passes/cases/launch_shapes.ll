define void @k(ptr %out) {
  %width = call i32 @llvm.nvvm.read.ptx.sreg.ntid.x()
  %x = call i32 @llvm.nvvm.read.ptx.sreg.tid.x()
  %z = call i32 @llvm.nvvm.read.ptx.sreg.tid.z()
  %row = call i32 @llvm.nvvm.read.ptx.sreg.ctaid.y()
  %layers = call i32 @llvm.nvvm.read.ptx.sreg.nctaid.z()
  call void @keep(i32 %width, i32 %x, i32 %z, i32 %row, i32 %layers)
  ret void
}

define i32 @other() {
  %width = call i32 @llvm.nvvm.read.ptx.sreg.ntid.x()
  ret i32 %width
}

declare void @keep(i32, i32, i32, i32, i32)
