@table = constant [3 x ptr] [ptr @same, ptr @twice, ptr @other_type]

define internal i32 @same(i32 %x) {
  ret i32 %x
}

define internal i32 @twice(i32 %x) {
  %y = add i32 %x, %x
  ret i32 %y
}

define internal void @other_type() {
  ret void
}

define ptx_kernel void @k(ptr %function, ptr %out) {
  %result = call i32 %function(i32 7)
  store i32 %result, ptr %out
  ret void
}
