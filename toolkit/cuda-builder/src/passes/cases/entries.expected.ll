define void @shim(ptr %a, ptr %x, ptr %nothing, ptr %big, ptr %y) #0 {
  ret void
}
define ptx_kernel void @k(float noundef %0, ptr addrspace(1) noalias noundef nonnull readonly "warpsmith.size"="4" %1, i64 noundef range(i64 0, 2305843009213693952) %2, ptr byval([64 x i8]) align 32 %3, ptr addrspace(1) noundef %4) #1 {
  %6 = alloca [16 x i8], align 8
  %7 = getelementptr i8, ptr %6, i64 0
  store float %0, ptr %7, align 8
  %8 = alloca [16 x i8], align 8
  %9 = addrspacecast ptr addrspace(1) %1 to ptr
  %10 = getelementptr i8, ptr %8, i64 0
  store ptr %9, ptr %10, align 8
  %11 = getelementptr i8, ptr %8, i64 8
  store i64 %2, ptr %11, align 8
  %12 = alloca [0 x i8], align 1
  %13 = alloca [16 x i8], align 8
  %14 = addrspacecast ptr addrspace(1) %4 to ptr
  %15 = getelementptr i8, ptr %13, i64 0
  store ptr %14, ptr %15, align 8
  call void @shim(ptr %6, ptr %8, ptr %12, ptr %3, ptr %13)
  ret void
}
attributes #0 = { alwaysinline }
attributes #1 = { nounwind "nvvm.maxntid"="256" "nvvm.minctasm"="2" }
