@plain = internal constant [4 x i8] c"efgh", align 1
@tile = internal addrspace(3) externally_initialized global [64 x i8] undef, align 16
@table = internal addrspace(4) constant [4 x i8] c"abcd", align 1
@setting = dso_local addrspace(4) externally_initialized global [4 x i8] zeroinitializer, align 4
@__warpsmith_dynamic_shared = external addrspace(3) global [0 x i8], align 16
define void @f() {
  call void @use(ptr addrspacecast (ptr addrspace(3) @tile to ptr), ptr addrspacecast (ptr addrspace(4) @table to ptr), ptr addrspacecast (ptr addrspace(4) @setting to ptr), ptr @plain, ptr addrspacecast (ptr addrspace(3) @__warpsmith_dynamic_shared to ptr))
  ret void
}
