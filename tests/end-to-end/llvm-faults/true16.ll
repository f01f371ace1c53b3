; llc -mcpu=gfx1100
; LLVM 22 mixes up the halves of registers when it names them apart, or crashes.

target triple = "amdgcn-amd-amdhsa"

define protected amdgpu_kernel void @test(ptr addrspace(4) byref([8 x i8]) align 8 %data) #0 !kernel_arg_type !1 !reqd_work_group_size !2 {
  %1 = call ptr addrspace(4) @llvm.amdgcn.kernarg.segment.ptr()
  %2 = getelementptr i8, ptr addrspace(4) %1, i64 0
  %3 = getelementptr i8, ptr addrspace(4) %2, i32 0
  %4 = load i64, ptr addrspace(4) %3, align 8, !invariant.load !3
  %5 = inttoptr i64 %4 to ptr addrspace(1)
  %6 = getelementptr i8, ptr addrspace(1) %5, i64 12
  %7 = load float, ptr addrspace(1) %6, align 4, !invariant.load !3
  %8 = getelementptr i8, ptr addrspace(1) %5, i64 8
  %9 = load i16, ptr addrspace(1) %8, align 2, !invariant.load !3
  %10 = call i32 @llvm.amdgcn.workgroup.id.x(), !range !4
  %11 = call i32 @llvm.amdgcn.workitem.id.x(), !range !5
  %12 = shl i32 %10, 8
  %13 = call float @llvm.amdgcn.softwqm.f32(float %7)
  %14 = fptrunc float %13 to half
  %15 = add i32 %12, %11
  %16 = bitcast i16 %9 to half
  %17 = call i1 @llvm.is.fpclass.f16(half %14, i32 144)
  %18 = call half @llvm.copysign.f16(half 0xH0000, half %14)
  %19 = select i1 %17, half %18, half %14
  %20 = call i1 @llvm.is.fpclass.f16(half %16, i32 144)
  %21 = call half @llvm.copysign.f16(half 0xH0000, half %16)
  %22 = select i1 %20, half %21, half %16
  %23 = fcmp oge half %19, %22
  %24 = call i1 @llvm.is.fpclass.f16(half %14, i32 144)
  %25 = call half @llvm.copysign.f16(half 0xH0000, half %14)
  %26 = select i1 %24, half %25, half %14
  %27 = call i1 @llvm.is.fpclass.f16(half %16, i32 144)
  %28 = call half @llvm.copysign.f16(half 0xH0000, half %16)
  %29 = select i1 %27, half %28, half %16
  %30 = fcmp ult half %26, %29
  %31 = select i1 %23, i32 7, i32 0
  %32 = select i1 %30, i32 7, i32 0
  %33 = zext i32 %15 to i64
  %34 = call i64 @llvm.amdgcn.softwqm.i64(i64 55834574864)
  %35 = trunc i64 %34 to i32
  %36 = zext i32 %35 to i64
  %37 = mul i64 %33, %36
  %38 = add i64 %37, %4
  %39 = add i32 %31, %32
  %40 = inttoptr i64 %38 to ptr addrspace(1)
  store i32 %39, ptr addrspace(1) %40, align 4
  ret void
}

declare noundef align 4 ptr addrspace(4) @llvm.amdgcn.kernarg.segment.ptr()
declare noundef i32 @llvm.amdgcn.workgroup.id.x()
declare noundef range(i32 0, 1024) i32 @llvm.amdgcn.workitem.id.x()
declare float @llvm.amdgcn.softwqm.f32(float)
declare i1 @llvm.is.fpclass.f16(half, i32 immarg)
declare half @llvm.copysign.f16(half, half)
declare i64 @llvm.amdgcn.softwqm.i64(i64)

attributes #0 = { convergent norecurse nounwind "amdgpu-agpr-alloc"="0" "amdgpu-flat-work-group-size"="256,256" "amdgpu-lds-size"="0" "amdgpu-no-cluster-id-y" "amdgpu-no-cluster-id-z" "amdgpu-no-completion-action" "amdgpu-no-default-queue" "amdgpu-no-dispatch-id" "amdgpu-no-dispatch-ptr" "amdgpu-no-flat-scratch-init" "amdgpu-no-heap-ptr" "amdgpu-no-hostcall-ptr" "amdgpu-no-implicitarg-ptr" "amdgpu-no-lds-kernel-id" "amdgpu-no-multigrid-sync-arg" "amdgpu-no-queue-ptr" "amdgpu-no-workgroup-id-y" "amdgpu-no-workgroup-id-z" "amdgpu-no-workitem-id-y" "amdgpu-no-workitem-id-z" "amdgpu-waves-per-eu"="16" "uniform-work-group-size"="true" }

!llvm.module.flags = !{!0}

!0 = !{i32 1, !"amdhsa_code_object_version", i32 500}
!1 = !{!"u64"}
!2 = !{i32 256, i32 1, i32 1}
!3 = !{}
!4 = !{i32 0, i32 2147483647}
!5 = !{i32 0, i32 256}
