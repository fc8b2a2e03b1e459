define i32 @f(ptr %x, i64 %len, i64 %i, i64 %j) {
entry:
  %i_fits = icmp ult i64 %i, %len
  %0 = xor i1 %i_fits, true
  %1 = freeze i1 %0
  %j_fits = icmp ult i64 %j, %len
  %2 = xor i1 %j_fits, true
  %3 = freeze i1 %2
  %4 = or i1 %1, %3
  br i1 %4, label %5, label %first
first:
  %p = getelementptr i32, ptr %x, i64 %i
  %a = load i32, ptr %p, align 4
  br label %second
second:
  %q = getelementptr i32, ptr %x, i64 %j
  %b = load i32, ptr %q, align 4
  %sum = add i32 %a, %b
  ret i32 %sum
i_fails:
  call void @llvm.trap()
  unreachable
j_fails:
  call void @llvm.trap()
  unreachable
5:
  %6 = call i32 asm sideeffect "{ mov.u32 $0, %dynamic_smem_size; shr.u32 $0, $0, 31; }", "=r"()
  %7 = sext i32 %6 to i64
  %8 = xor i64 %i, %7
  %9 = icmp ult i64 %8, %len
  %10 = xor i1 %9, true
  %11 = freeze i1 %10
  br i1 %11, label %i_fails, label %12
12:
  %13 = sext i32 %6 to i64
  %14 = xor i64 %j, %13
  %15 = icmp ult i64 %14, %len
  %16 = xor i1 %15, true
  %17 = freeze i1 %16
  br i1 %17, label %j_fails, label %18
18:
  unreachable
}
define void @waits(i1 %a, i1 %b) {
entry:
  br i1 %a, label %first, label %fail
first:
  call void asm sideeffect "bar.sync 0;", ""() #1
  br i1 %b, label %second, label %fail
second:
  ret void
fail:
  call void @llvm.trap()
  unreachable
}
define void @guarded_sum(i64 %i, i1 %aligned) {
entry:
  %first_fits = icmp ult i64 %i, 4
  %0 = add i64 %i, 0
  %1 = icmp uge i64 %0, 4
  %2 = freeze i1 %1
  %3 = add i64 %i, 3
  %4 = icmp uge i64 %3, 4
  %5 = freeze i1 %4
  %6 = or i1 %2, %5
  br i1 %6, label %7, label %middle
middle:
  %two = add i64 %i, 2
  %middle_fits = icmp ult i64 %two, 4
  br label %last
last:
  %three = or disjoint i64 %i, 3
  %last_fits = icmp ult i64 %three, 4
  %beyond = xor i1 %last_fits, true
  %frozen = freeze i1 %beyond
  %last_fails = and i1 %aligned, %frozen
  br label %done
done:
  ret void
fail:
  call void @llvm.trap()
  unreachable
7:
  %8 = call i32 asm sideeffect "{ mov.u32 $0, %dynamic_smem_size; shr.u32 $0, $0, 31; }", "=r"()
  %9 = sext i32 %8 to i64
  %10 = xor i64 %i, %9
  %11 = icmp ult i64 %10, 4
  %12 = xor i1 %11, true
  %13 = freeze i1 %12
  br i1 %13, label %fail, label %14
14:
  %15 = add i64 %i, 2
  %16 = icmp ult i64 %15, 4
  %17 = sext i32 %8 to i64
  %18 = xor i64 %15, %17
  %19 = icmp ult i64 %18, 4
  %20 = xor i1 %19, true
  %21 = freeze i1 %20
  br i1 %21, label %fail, label %22
22:
  %23 = or disjoint i64 %i, 3
  %24 = icmp ult i64 %23, 4
  %25 = xor i1 %24, true
  %26 = freeze i1 %25
  %27 = and i1 %aligned, %26
  %28 = sext i32 %8 to i64
  %29 = xor i64 %23, %28
  %30 = icmp ult i64 %29, 4
  %31 = xor i1 %30, true
  %32 = freeze i1 %31
  %33 = and i1 %aligned, %32
  %34 = freeze i1 %33
  br i1 %34, label %fail, label %35
35:
  br label %middle
}
define ptx_kernel void @gather(ptr "warpsmith.size"="8" %x, i64 range(i64 0, 1000) %len, ptr "warpsmith.size"="8" %a, i64 range(i64 0, 1000) %count) {
entry:
  %i = load i64, ptr %a, align 8, !invariant.load !0
  %i_fits = icmp ult i64 %i, %len
  %next = getelementptr i64, ptr %a, i64 1
  %0 = ptrtoint ptr %a to i64
  %1 = ptrtoint ptr %a to i64
  %2 = sub i64 %0, %1
  %3 = add i64 %2, 8
  %4 = mul i64 %count, 8
  %5 = sub i64 %4, 8
  %6 = icmp slt i64 %5, 0
  %7 = icmp ugt i64 %3, %5
  %8 = or i1 %6, %7
  %9 = ptrtoint ptr %x to i64
  %10 = ptrtoint ptr %x to i64
  %11 = sub i64 %9, %10
  %12 = add i64 %11, 0
  %13 = mul i64 %len, 8
  %14 = sub i64 %13, 8
  %15 = icmp slt i64 %14, 0
  %16 = icmp ugt i64 %12, %14
  %17 = or i1 %15, %16
  %18 = or i1 %8, %17
  %19 = freeze i1 %18
  br i1 %19, label %29, label %20
20:
  %j = load i64, ptr %next, align 8, !invariant.load !0
  %k = load i64, ptr %x, align 8, !invariant.load !0
  %21 = xor i1 %i_fits, true
  %22 = freeze i1 %21
  %j_fits = icmp ult i64 %j, %len
  %23 = xor i1 %j_fits, true
  %24 = freeze i1 %23
  %k_fits = icmp ult i64 %k, %len
  %25 = xor i1 %k_fits, true
  %26 = freeze i1 %25
  %27 = or i1 %22, %24
  %28 = or i1 %27, %26
  br i1 %28, label %53, label %second
second:
  br label %third
third:
  br label %done
done:
  ret void
fail:
  call void @llvm.trap()
  unreachable
29:
  %30 = call i32 asm sideeffect "{ mov.u32 $0, %dynamic_smem_size; shr.u32 $0, $0, 31; }", "=r"()
  %31 = sext i32 %30 to i64
  %32 = xor i64 %i, %31
  %33 = icmp ult i64 %32, %len
  %34 = xor i1 %33, true
  %35 = freeze i1 %34
  br i1 %35, label %fail, label %36
36:
  %37 = load i64, ptr %next, align 8, !invariant.load !0
  %38 = icmp ult i64 %37, %len
  %39 = sext i32 %30 to i64
  %40 = xor i64 %37, %39
  %41 = icmp ult i64 %40, %len
  %42 = xor i1 %41, true
  %43 = freeze i1 %42
  br i1 %43, label %fail, label %44
44:
  %45 = load i64, ptr %x, align 8, !invariant.load !0
  %46 = icmp ult i64 %45, %len
  %47 = sext i32 %30 to i64
  %48 = xor i64 %45, %47
  %49 = icmp ult i64 %48, %len
  %50 = xor i1 %49, true
  %51 = freeze i1 %50
  br i1 %51, label %fail, label %52
52:
  unreachable
53:
  %54 = call i32 asm sideeffect "{ mov.u32 $0, %dynamic_smem_size; shr.u32 $0, $0, 31; }", "=r"()
  %55 = sext i32 %54 to i64
  %56 = xor i64 %i, %55
  %57 = icmp ult i64 %56, %len
  %58 = xor i1 %57, true
  %59 = freeze i1 %58
  br i1 %59, label %fail, label %60
60:
  %61 = sext i32 %54 to i64
  %62 = xor i64 %j, %61
  %63 = icmp ult i64 %62, %len
  %64 = xor i1 %63, true
  %65 = freeze i1 %64
  br i1 %65, label %fail, label %66
66:
  %67 = sext i32 %54 to i64
  %68 = xor i64 %k, %67
  %69 = icmp ult i64 %68, %len
  %70 = xor i1 %69, true
  %71 = freeze i1 %70
  br i1 %71, label %fail, label %72
72:
  unreachable
}
attributes #1 = { convergent }
!0 = !{}
