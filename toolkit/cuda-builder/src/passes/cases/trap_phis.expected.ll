define void @f(i1 %a, i1 %b, i64 %i) {
first:
  br i1 %a, label %second, label %2
second:
  br i1 %b, label %done, label %0
fail:                                             ; No predecessors!
  unreachable
done:
  ret void
0:
  %1 = add i64 %i, 1
  call void (...) @warpsmith.panic(ptr null, i64 %1)
  unreachable
2:
  %3 = add i64 0, 1
  call void (...) @warpsmith.panic(ptr null, i64 %3)
  unreachable
}
