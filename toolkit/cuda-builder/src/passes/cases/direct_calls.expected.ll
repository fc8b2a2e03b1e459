@table = constant [3 x ptr] [ptr inttoptr (i64 16 to ptr), ptr inttoptr (i64 32 to ptr), ptr inttoptr (i64 48 to ptr)]
define internal i32 @same(i32 %x) {
  ret i32 %x
}
define internal i32 @twice(i32 %x) {
  %y = add i32 %x, %x
  ret i32 %y
}
define ptx_kernel void @k(ptr %function, ptr %out) {
  %magicptr = ptrtoint ptr %function to i64
  switch i64 %magicptr, label %7 [
    i64 16, label %3
    i64 32, label %5
  ]
1:
  %2 = phi i32 [ %4, %3 ], [ %6, %5 ]
  store i32 %2, ptr %out, align 4
  ret void
3:
  %4 = call i32 @same(i32 7) #1
  br label %1
5:
  %6 = call i32 @twice(i32 7) #1
  br label %1
7:
  call void @llvm.trap()
  unreachable
}
attributes #1 = { nomerge }
