@__warpsmith_mailbox = addrspace(1) global [2 x i64] zeroinitializer, align 8
define ptx_kernel void @k(i64 %len) {
entry:
  %is_odd = trunc i64 %len to i1
  br i1 %is_odd, label %before, label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %next = add i64 %i, 1
  %fits = icmp ult i64 %i, %len
  br i1 %fits, label %loop, label %within
before:
  %0 = trunc i64 %len to i32
  %1 = lshr i64 %len, 32
  %2 = trunc i64 %1 to i32
  call void @"panic$site"(i32 %0, i32 %2)
  br label %9
within:
  %3 = call i32 asm sideeffect "{ mov.u32 $0, %dynamic_smem_size; shr.u32 $0, $0, 31; }", "=r"()
  %4 = zext i32 %3 to i64
  %5 = xor i64 %len, %4
  %6 = trunc i64 %5 to i32
  %7 = lshr i64 %5, 32
  %8 = trunc i64 %7 to i32
  call void @"panic$site"(i32 %6, i32 %8)
  br label %9
9:
  call void asm sideeffect "trap;", ""() #1
  unreachable
}
define internal void @"panic$finish"() #0 {
  call void asm sideeffect "{\0A\09.reg .pred %go;\0A\09.reg .b32 %word;\0A\09.reg .b64 %record;\0A\09ld.global.b64 %record, [__warpsmith_mailbox+8];\0A\09cvt.u32.u64 %word, %record;\0A\09setp.ne.u32 %go, %word, 0xffffffff;\0A\09@%go mov.u32 %word, %ctaid.x;\0A\09st.global.b32 [%record+8], %word;\0A\09setp.ne.u32 %go, %word, 0xffffffff;\0A\09@%go mov.u32 %word, %ctaid.y;\0A\09st.global.b32 [%record+12], %word;\0A\09setp.ne.u32 %go, %word, 0xffffffff;\0A\09@%go mov.u32 %word, %ctaid.z;\0A\09st.global.b32 [%record+16], %word;\0A\09setp.ne.u32 %go, %word, 0xffffffff;\0A\09@%go mov.u32 %word, %tid.x;\0A\09st.global.b32 [%record+20], %word;\0A\09setp.ne.u32 %go, %word, 0xffffffff;\0A\09@%go mov.u32 %word, %tid.y;\0A\09st.global.b32 [%record+24], %word;\0A\09setp.ne.u32 %go, %word, 0xffffffff;\0A\09@%go mov.u32 %word, %tid.z;\0A\09st.global.b32 [%record+28], %word;\0A\09membar.sys;\0A\09st.global.b64 [%record], %record;\0A\09membar.sys;\0A\09trap;\0A\09}", ""()
  unreachable
}
define internal void @"panic$wait"() #0 {
  call void asm sideeffect "{\0A\09.reg .pred %go;\0A\09.reg .b32 %naps;\0A\09.reg .b64 %record;\0A\09ld.global.b64 %record, [__warpsmith_mailbox+8];\0A\09setp.eq.u64 %go, %record, 0;\0A\09@%go bra done;\0A\09mov.u32 %naps, 4096;\0A\09nap:\0A\09.pragma \22nounroll\22;\0A\09nanosleep.u32 1000000;\0A\09sub.u32 %naps, %naps, 1;\0A\09setp.ne.u32 %go, %naps, 0;\0A\09@%go bra nap;\0A\09done:\0A\09trap;\0A\09}", ""()
  unreachable
}
define internal void @"panic$site"(i32 %0, i32 %1) #0 {
  %3 = call ptr addrspace(1) asm sideeffect "atom.global.exch.b64 $0, [__warpsmith_mailbox], 0;", "=l"()
  %4 = icmp ne ptr addrspace(1) %3, null
  br i1 %4, label %5, label %6
5:
  call void asm sideeffect "st.global.b32 [$0+40], $1;\0A\09{ .reg .pred %never; setp.eq.u64 %never, $0, 40; @%never trap; }", "l,r"(ptr addrspace(1) %3, i32 %0)
  call void asm sideeffect "st.global.b32 [$0+44], $1;\0A\09{ .reg .pred %never; setp.eq.u64 %never, $0, 44; @%never trap; }", "l,r"(ptr addrspace(1) %3, i32 %1)
  call void asm sideeffect "st.global.b32 [$0+32], $1;\0A\09{ .reg .pred %never; setp.eq.u64 %never, $0, 32; @%never trap; }", "l,r"(ptr addrspace(1) %3, i32 0)
  call void @"panic$finish"()
  unreachable
6:
  call void @"panic$wait"()
  unreachable
}
attributes #0 = { cold noinline nomerge nounwind }
attributes #1 = { convergent }
