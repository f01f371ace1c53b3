; llc -mcpu=gfx1201
; LLVM 22 gives a DPP operand to a 64-bit multiply-add.

target triple = "amdgcn-amd-amdhsa"

define protected amdgpu_kernel void @test(ptr addrspace(4) byref([8 x i8]) align 8 %data) #0 !kernel_arg_type !1 !reqd_work_group_size !2 {
  %1 = call i32 @llvm.amdgcn.workitem.id.x(), !range !3
  %2 = call i32 @llvm.amdgcn.update.dpp.i32(i32 undef, i32 %1, i32 177, i32 15, i32 15, i1 true)
  %3 = call ptr addrspace(4) @llvm.amdgcn.implicitarg.ptr()
  %4 = getelementptr i8, ptr addrspace(4) %3, i64 4
  %5 = load i32, ptr addrspace(4) %4, align 4, !invariant.load !4
  %6 = zext i32 %2 to i64
  %7 = call ptr addrspace(4) @llvm.amdgcn.kernarg.segment.ptr()
  %8 = getelementptr i8, ptr addrspace(4) %7, i64 0
  %9 = getelementptr i8, ptr addrspace(4) %8, i32 0
  %10 = load i64, ptr addrspace(4) %9, align 8, !invariant.load !4
  %11 = zext i32 %5 to i64
  %12 = mul i64 %6, 31
  %13 = call i32 @llvm.amdgcn.workgroup.id.x(), !range !5
  %14 = add i64 %12, %11
  %15 = shl i32 %13, 8
  %16 = lshr i64 %14, 32
  %17 = add i32 %15, %1
  %18 = trunc i64 %14 to i32
  %19 = trunc i64 %16 to i32
  %20 = zext i32 %17 to i64
  %21 = call i64 @llvm.amdgcn.softwqm.i64(i64 60129542160)
  %22 = trunc i64 %21 to i32
  %23 = zext i32 %22 to i64
  %24 = mul i64 %20, %23
  %25 = add i64 %24, %10
  %26 = add i32 %18, %19
  %27 = inttoptr i64 %25 to ptr addrspace(1)
  store i32 %26, ptr addrspace(1) %27, align 4
  ret void
}

declare noundef range(i32 0, 1024) i32 @llvm.amdgcn.workitem.id.x()
declare i32 @llvm.amdgcn.update.dpp.i32(i32, i32, i32 immarg, i32 immarg, i32 immarg, i1 immarg)
declare noundef align 4 ptr addrspace(4) @llvm.amdgcn.implicitarg.ptr()
declare noundef align 4 ptr addrspace(4) @llvm.amdgcn.kernarg.segment.ptr()
declare noundef i32 @llvm.amdgcn.workgroup.id.x()
declare i64 @llvm.amdgcn.softwqm.i64(i64)

attributes #0 = { convergent norecurse nounwind "amdgpu-agpr-alloc"="0" "amdgpu-flat-work-group-size"="256,256" "amdgpu-lds-size"="0" "amdgpu-no-cluster-id-y" "amdgpu-no-cluster-id-z" "amdgpu-no-completion-action" "amdgpu-no-default-queue" "amdgpu-no-dispatch-id" "amdgpu-no-dispatch-ptr" "amdgpu-no-flat-scratch-init" "amdgpu-no-heap-ptr" "amdgpu-no-hostcall-ptr" "amdgpu-no-lds-kernel-id" "amdgpu-no-multigrid-sync-arg" "amdgpu-no-queue-ptr" "amdgpu-no-workgroup-id-y" "amdgpu-no-workgroup-id-z" "amdgpu-no-workitem-id-y" "amdgpu-no-workitem-id-z" "amdgpu-waves-per-eu"="16" "uniform-work-group-size"="true" }

!llvm.module.flags = !{!0}

!0 = !{i32 1, !"amdhsa_code_object_version", i32 500}
!1 = !{!"u64"}
!2 = !{i32 256, i32 1, i32 1}
!3 = !{i32 0, i32 256}
!4 = !{}
!5 = !{i32 0, i32 2147483647}
