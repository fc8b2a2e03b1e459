define void @f(ptr addrspace(1) %global, ptr addrspace(3) %shared, ptr %anywhere) {
  %ordered = atomicrmw add ptr addrspace(1) %global, i32 1 acq_rel
  %byte = atomicrmw umax ptr addrspace(3) %shared, i8 7 syncscope("block") monotonic
  %maybe_on_stack = cmpxchg ptr %anywhere, i64 0, i64 1 seq_cst monotonic
  fence syncscope("singlethread") acquire
  fence acquire
  ret void
}
