declare void @warpsmith.panic(...)

; The parameter is reported as it is ahead of the loop, and behind an opaque zero within it.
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
  call void (...) @warpsmith.panic(ptr null, i64 %len) "message"="\00u64,d,0,,\00"
  unreachable
within:
  call void (...) @warpsmith.panic(ptr null, i64 %len) "message"="\00u64,d,0,,\00"
  unreachable
}
