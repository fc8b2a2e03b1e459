declare void @warpsmith.panic(...)

define void @f(i1 %a, i1 %b, i64 %i) {
first:
  br i1 %a, label %second, label %fail
second:
  br i1 %b, label %done, label %fail
fail:
  %index = phi i64 [ 0, %first ], [ %i, %second ]
  %next = add i64 %index, 1
  call void (...) @warpsmith.panic(ptr null, i64 %next)
  unreachable
done:
  ret void
}
