; x[i] + x[j]
define i32 @f(ptr %x, i64 %len, i64 %i, i64 %j) {
entry:
  %i_fits = icmp ult i64 %i, %len
  br i1 %i_fits, label %first, label %i_fails
first:
  %p = getelementptr i32, ptr %x, i64 %i
  %a = load i32, ptr %p
  %j_fits = icmp ult i64 %j, %len
  br i1 %j_fits, label %second, label %j_fails
second:
  %q = getelementptr i32, ptr %x, i64 %j
  %b = load i32, ptr %q
  %sum = add i32 %a, %b
  ret i32 %sum
i_fails:
  call void @llvm.trap()
  unreachable
j_fails:
  call void @llvm.trap()
  unreachable
}

; No check moves above a barrier.
define void @waits(i1 %a, i1 %b) {
entry:
  br i1 %a, label %first, label %fail
first:
  call void asm sideeffect "bar.sync 0;", ""() convergent
  br i1 %b, label %second, label %fail
second:
  ret void
fail:
  call void @llvm.trap()
  unreachable
}

; x[i], x[i + 2], and x[i + 3] only if i % 4 == 0. The `or` is no sum for other values of i.
define void @guarded_sum(i64 %i, i1 %aligned) {
entry:
  %first_fits = icmp ult i64 %i, 4
  br i1 %first_fits, label %middle, label %fail
middle:
  %two = add i64 %i, 2
  %middle_fits = icmp ult i64 %two, 4
  br i1 %middle_fits, label %last, label %fail
last:
  %three = or disjoint i64 %i, 3
  %last_fits = icmp ult i64 %three, 4
  %beyond = xor i1 %last_fits, true
  %frozen = freeze i1 %beyond
  %last_fails = and i1 %aligned, %frozen
  br i1 %last_fails, label %fail, label %done
done:
  ret void
fail:
  call void @llvm.trap()
  unreachable
}

; All three checks share a branch, once a[1] and x[0] are known to exist.
define ptx_kernel void @gather(ptr "warpsmith.size"="8" %x, i64 range(i64 0, 1000) %len, ptr "warpsmith.size"="8" %a, i64 range(i64 0, 1000) %count) {
entry:
  %i = load i64, ptr %a, !invariant.load !{}
  %i_fits = icmp ult i64 %i, %len
  br i1 %i_fits, label %second, label %fail
second:
  %next = getelementptr i64, ptr %a, i64 1
  %j = load i64, ptr %next, !invariant.load !{}
  %j_fits = icmp ult i64 %j, %len
  br i1 %j_fits, label %third, label %fail
third:
  %k = load i64, ptr %x, !invariant.load !{}
  %k_fits = icmp ult i64 %k, %len
  br i1 %k_fits, label %done, label %fail
done:
  ret void
fail:
  call void @llvm.trap()
  unreachable
}
