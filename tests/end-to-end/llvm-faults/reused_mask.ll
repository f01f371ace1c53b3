; llc -mcpu=gfx1100
; LLVM 22 reuses the carry of a loop's last round after the loop. It is zero for lanes that left earlier.

target triple = "amdgcn-amd-amdhsa"

define amdgpu_kernel void @test(ptr addrspace(1) %data) {
entry:
  %group = call i32 @llvm.amdgcn.workgroup.id.x()
  %item = call i32 @llvm.amdgcn.workitem.id.x()
  %first = mul i32 %group, 256
  %rank = add i32 %first, %item
  %row = getelementptr <4 x i32>, ptr addrspace(1) %data, i32 %rank
  %words = load <4 x i32>, ptr addrspace(1) %row
  %a = extractelement <4 x i32> %words, i32 0
  %b = extractelement <4 x i32> %words, i32 1
  %c = extractelement <4 x i32> %words, i32 2
  %rounds = and i32 %b, 3
  %with.c = insertelement <2 x i32> poison, i32 %c, i32 0
  br label %loop

loop:
  %old = phi i32 [ %a, %entry ], [ %new, %loop ]
  %high = phi i32 [ 0, %entry ], [ %next.high, %loop ]
  %left = phi i32 [ %rounds, %entry ], [ %next.left, %loop ]
  %scaled = mul i32 %old, 5
  %new = add i32 %scaled, 1
  %with.new = insertelement <2 x i32> poison, i32 %new, i32 0
  %x.halves = insertelement <2 x i32> %with.new, i32 %high, i32 1
  %y.halves = insertelement <2 x i32> %with.c, i32 %left, i32 1
  %x = bitcast <2 x i32> %x.halves to i64
  %y = bitcast <2 x i32> %y.halves to i64
  %sum = add i64 %x, %y
  %sum.halves = bitcast i64 %sum to <2 x i32>
  %next.high = extractelement <2 x i32> %sum.halves, i32 1
  %next.left = add i32 %left, -1
  %again = icmp sge i32 %next.left, 0
  br i1 %again, label %loop, label %end

end:
  %end.new = insertelement <2 x i32> poison, i32 %new, i32 0
  %u.halves = insertelement <2 x i32> %end.new, i32 %next.high, i32 1
  %v.halves = insertelement <2 x i32> %with.c, i32 %b, i32 1
  %u = bitcast <2 x i32> %u.halves to i64
  %v = bitcast <2 x i32> %v.halves to i64
  %total = add i64 %u, %v
  %total.halves = bitcast i64 %total to <2 x i32>
  %result = extractelement <2 x i32> %total.halves, i32 1
  store i32 %result, ptr addrspace(1) %row
  ret void
}
