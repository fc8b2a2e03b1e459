define void @k(ptr addrspace(1) nonnull %view, ptr addrspace(1) %raw, i64 %i) {
  %start = addrspacecast ptr addrspace(1) %view to ptr
  %inside = getelementptr inbounds i32, ptr %start, i64 %i
  %wrapped = getelementptr i32, ptr %start, i64 %i
  %unknown = icmp eq ptr %wrapped, null
  %other = addrspacecast ptr addrspace(1) %raw to ptr
  %nullable = icmp eq ptr %other, null
  call void @keep(i1 true, i1 %unknown, i1 %nullable)
  ret void
}
