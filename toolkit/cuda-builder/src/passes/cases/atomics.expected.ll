define void @f(ptr addrspace(1) %global, ptr addrspace(3) %shared, ptr %anywhere) {
  %1 = call i32 @atomic.Add.i32.6.sys.1.false(ptr addrspace(1) %global, i32 1, i32 1)
  %2 = call i8 @atomic.MaxUnsigned.i8.2.cta.3.false(ptr addrspace(3) %shared, i8 7, i8 7)
  %3 = call { i64, i1 } @atomic.CompareAndSwap.i64.7.sys.0.false(ptr %anywhere, i64 0, i64 1)
  fence acquire
  ret void
}
define internal i32 @atomic.Add.i32.6.sys.1.false(ptr addrspace(1) %p, i32 %expected, i32 %v) #0 {
  br label %public
public:
  %old = call i32 asm sideeffect "atom.acq_rel.sys.global.add.u32 $0, [$1], $2;", "=r,l,r,~{memory}"(ptr addrspace(1) %p, i32 %v)
  ret i32 %old
}
define internal i8 @atomic.MaxUnsigned.i8.2.cta.3.false(ptr addrspace(3) %p, i8 %expected, i8 %v) #0 {
  br label %public
public:
  %address = ptrtoint ptr addrspace(3) %p to i16
  %byte = and i16 %address, 1
  %back = sub i16 0, %byte
  %q = getelementptr i8, ptr addrspace(3) %p, i16 %back
  %shift = shl i16 %byte, 3
  br label %retry
retry:
  %guess = phi i16 [ 0, %public ], [ %seen, %retry ]
  %down = lshr i16 %guess, %shift
  %old = trunc i16 %down to i8
  %old.take = icmp ugt i8 %v, %old
  %old.new = select i1 %old.take, i8 %v, i8 %old
  %change = xor i8 %old, %old.new
  %wide = zext i8 %change to i16
  %placed = shl i16 %wide, %shift
  %wanted = xor i16 %guess, %placed
  %seen = call i16 asm sideeffect "atom.relaxed.cta.shared.cas.b16 $0, [$1], $2, $3;", "=h,r,h,h,~{memory}"(ptr addrspace(3) %q, i16 %guess, i16 %wanted)
  %swapped = icmp eq i16 %seen, %guess
  br i1 %swapped, label %done, label %retry
done:
  ret i8 %old
}
define internal { i64, i1 } @atomic.CompareAndSwap.i64.7.sys.0.false(ptr %p, i64 %expected, i64 %v) #0 {
  %local = call i1 @llvm.nvvm.isspacep.local(ptr %p)
  br i1 %local, label %private, label %public
private:
  %mine = load i64, ptr %p, align 8
  %mine.take = icmp eq i64 %expected, %mine
  %mine.new = select i1 %mine.take, i64 %v, i64 %mine
  store i64 %mine.new, ptr %p, align 8
  %mine.same = icmp eq i64 %mine, %expected
  %mine.half = insertvalue { i64, i1 } poison, i64 %mine, 0
  %mine.pair = insertvalue { i64, i1 } %mine.half, i1 %mine.same, 1
  ret { i64, i1 } %mine.pair
public:
  %old = call i64 asm sideeffect "fence.sc.sys; atom.acq_rel.sys.cas.b64 $0, [$1], $2, $3;", "=l,l,l,l,~{memory}"(ptr %p, i64 %expected, i64 %v)
  %old.same = icmp eq i64 %old, %expected
  %old.half = insertvalue { i64, i1 } poison, i64 %old, 0
  %old.pair = insertvalue { i64, i1 } %old.half, i1 %old.same, 1
  ret { i64, i1 } %old.pair
}
attributes #0 = { alwaysinline nounwind }
