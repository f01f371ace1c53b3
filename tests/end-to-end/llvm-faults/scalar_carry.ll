; llc -mcpu=gfx942
; LLVM 22 takes an idle lane's bit for a scalar carry.

target triple = "amdgcn-amd-amdhsa"

@table = protected addrspace(4) externally_initialized global <{ [32 x i8] }> <{ [32 x i8] c"\C6\13\EF\DD\F0\FE\06\12\DE\AE\8CQ\F37\AEj\D8G\03h\FF\FF\FF\00'c\0F\B3\FF\FF\FF\FF" }>, align 8

define protected amdgpu_kernel void @test(ptr addrspace(4) byref([8 x i8]) align 8 %own, ptr addrspace(4) byref([8 x i8]) align 8 %out, ptr addrspace(4) byref([8 x i8]) align 8 %together) #0 !kernel_arg_type !1 {
  %1 = call ptr addrspace(4) @llvm.amdgcn.kernarg.segment.ptr()
  %2 = getelementptr i8, ptr addrspace(4) %1, i64 0
  %3 = getelementptr i8, ptr addrspace(4) %2, i32 0
  %4 = load i64, ptr addrspace(4) %3, align 8, !invariant.load !2
  %5 = call i32 @llvm.amdgcn.workitem.id.x(), !range !3
  %6 = call i32 @llvm.amdgcn.workgroup.id.x(), !range !4
  %7 = shl i32 %6, 5
  %8 = add i32 %7, %5
  %9 = zext i32 %8 to i64
  %10 = call i64 @llvm.amdgcn.softwqm.i64(i64 21474836512)
  %11 = trunc i64 %10 to i32
  %12 = zext i32 %11 to i64
  %13 = call i64 @llvm.amdgcn.softwqm.i64(i64 %4)
  %14 = mul i64 %9, %12
  %15 = add i64 %14, %13
  %16 = inttoptr i64 %15 to ptr addrspace(1)
  %17 = load <2 x i64>, ptr addrspace(1) %16, align 16, !amdgpu.noclobber !2
  %18 = extractelement <2 x i64> %17, i32 0
  %19 = extractelement <2 x i64> %17, i32 1
  %20 = getelementptr i8, ptr addrspace(1) %16, i64 16
  %21 = load i32, ptr addrspace(1) %20, align 4, !amdgpu.noclobber !2
  %22 = shl i32 %5, 5
  %23 = inttoptr i32 %22 to ptr addrspace(3)
  %24 = insertelement <2 x i64> poison, i64 %19, i32 0
  %25 = insertelement <2 x i64> %24, i64 %19, i32 1
  store <2 x i64> %25, ptr addrspace(3) %23, align 16
  %26 = getelementptr i8, ptr addrspace(3) %23, i32 16
  %27 = insertelement <2 x i64> poison, i64 %18, i32 0
  %28 = insertelement <2 x i64> %27, i64 %18, i32 1
  store <2 x i64> %28, ptr addrspace(3) %26, align 16
  %29 = trunc i32 %21 to i16
  %30 = sext i16 %29 to i32
  %31 = sitofp i32 %30 to float
  %32 = mul i32 %21, -1640531533
  %33 = add i32 %32, 1
  %34 = lshr i32 %33, 10
  %35 = xor i32 %33, %34
  %36 = mul i32 %35, -1640531531
  %37 = add i32 %36, 2
  %38 = lshr i32 %37, 11
  %39 = xor i32 %37, %38
  %40 = mul i32 %39, -1640531529
  %41 = add i32 %40, 3
  %42 = lshr i32 %41, 12
  %43 = xor i32 %41, %42
  %44 = mul i32 %43, -1640531527
  %45 = add i32 %44, 4
  %46 = lshr i32 %45, 13
  %47 = xor i32 %45, %46
  %48 = mul i32 %47, -1640531525
  %49 = add i32 %48, 5
  %50 = lshr i32 %49, 14
  %51 = xor i32 %49, %50
  %52 = mul i32 %51, -1640531523
  %53 = add i32 %52, 6
  %54 = lshr i32 %53, 15
  %55 = xor i32 %53, %54
  %56 = mul i32 %55, -1640531521
  %57 = add i32 %56, 7
  %58 = lshr i32 %57, 16
  %59 = xor i32 %57, %58
  %60 = mul i32 %59, -1640531519
  %61 = add i32 %60, 8
  %62 = lshr i32 %61, 17
  %63 = xor i32 %61, %62
  %64 = mul i32 %63, -1640531517
  %65 = add i32 %64, 9
  %66 = lshr i32 %65, 18
  %67 = xor i32 %65, %66
  %68 = insertelement <2 x i32> poison, i32 %35, i32 0
  %69 = insertelement <2 x i32> %68, i32 %39, i32 1
  %70 = bitcast <2 x i32> %69 to i64
  %71 = sext i32 %43 to i64
  %72 = trunc i32 %47 to i16
  %73 = trunc i32 %51 to i16
  %74 = trunc i32 %55 to i8
  %75 = sext i8 %74 to i32
  %76 = sitofp i32 %75 to float
  %77 = bitcast i32 %59 to float
  %78 = and i32 %63, 65535
  %79 = uitofp i32 %78 to float
  %80 = fpext float %76 to double
  %81 = sitofp i32 %67 to double
  %82 = icmp slt i32 %35, 0
  %83 = icmp slt i32 %39, 0
  %84 = icmp slt i32 %43, 0
  %85 = icmp slt i32 %6, 9
  %86 = call i32 @llvm.amdgcn.perm(i32 %6, i32 %6, i32 84148480)
  %87 = and i32 %86, 32
  %88 = icmp eq i32 %87, 0
  %89 = xor i1 %85, %88
  %90 = select i1 %89, i32 -1, i32 0
  %91 = add i32 %6, %90
  br i1 %82, label %92, label %107

92:                                               ; preds = %104, %0
  %93 = phi i32 [ %55, %0 ], [ %101, %104 ]
  %94 = phi i32 [ 6, %0 ], [ %102, %104 ]
  %95 = add i32 %94, -1
  %96 = icmp sge i32 %95, 0
  br i1 %96, label %97, label %105

97:                                               ; preds = %104, %92
  %98 = phi i32 [ %93, %92 ], [ %101, %104 ]
  %99 = phi i32 [ %95, %92 ], [ %102, %104 ]
  %100 = mul i32 %98, 31
  %101 = add i32 %100, %91
  %102 = add i32 %99, -1
  %103 = icmp sge i32 %102, 0
  br i1 %103, label %104, label %105

104:                                              ; preds = %97
  br i1 %84, label %97, label %92

105:                                              ; preds = %97, %92
  %106 = phi i32 [ %93, %92 ], [ %101, %97 ]
  br label %107

107:                                              ; preds = %105, %0
  %108 = phi i32 [ %106, %105 ], [ %55, %0 ]
  %109 = call ptr addrspace(4) @llvm.amdgcn.kernarg.segment.ptr()
  %110 = getelementptr i8, ptr addrspace(4) %109, i64 0
  %111 = getelementptr i8, ptr addrspace(4) %110, i32 0
  %112 = getelementptr i8, ptr addrspace(4) %111, i32 8
  %113 = load i64, ptr addrspace(4) %112, align 8, !invariant.load !2
  %114 = zext i32 %8 to i64
  %115 = call i64 @llvm.amdgcn.softwqm.i64(i64 360777253056)
  %116 = trunc i64 %115 to i32
  %117 = zext i32 %116 to i64
  %118 = call i64 @llvm.amdgcn.softwqm.i64(i64 %113)
  %119 = mul i64 %114, %117
  %120 = add i64 %119, %118
  %121 = inttoptr i64 %120 to ptr addrspace(1)
  store i32 %21, ptr addrspace(1) %121, align 4
  %122 = getelementptr i8, ptr addrspace(1) %121, i64 8
  store i32 %35, ptr addrspace(1) %122, align 4
  %123 = getelementptr i8, ptr addrspace(1) %121, i64 16
  store i32 %39, ptr addrspace(1) %123, align 4
  %124 = getelementptr i8, ptr addrspace(1) %121, i64 24
  store i32 %43, ptr addrspace(1) %124, align 4
  %125 = getelementptr i8, ptr addrspace(1) %121, i64 32
  store i32 %47, ptr addrspace(1) %125, align 4
  %126 = getelementptr i8, ptr addrspace(1) %121, i64 40
  store i32 %51, ptr addrspace(1) %126, align 4
  %127 = getelementptr i8, ptr addrspace(1) %121, i64 48
  store i32 %108, ptr addrspace(1) %127, align 4
  %128 = getelementptr i8, ptr addrspace(1) %121, i64 56
  store i32 %59, ptr addrspace(1) %128, align 4
  %129 = getelementptr i8, ptr addrspace(1) %121, i64 64
  store i32 %63, ptr addrspace(1) %129, align 4
  %130 = getelementptr i8, ptr addrspace(1) %121, i64 72
  store i32 %67, ptr addrspace(1) %130, align 4
  %131 = getelementptr i8, ptr addrspace(1) %121, i64 80
  store i64 %18, ptr addrspace(1) %131, align 8
  %132 = getelementptr i8, ptr addrspace(1) %121, i64 88
  store i64 %70, ptr addrspace(1) %132, align 8
  %133 = getelementptr i8, ptr addrspace(1) %121, i64 96
  store i64 %71, ptr addrspace(1) %133, align 8
  %134 = getelementptr i8, ptr addrspace(1) %121, i64 104
  store i16 %72, ptr addrspace(1) %134, align 2
  %135 = getelementptr i8, ptr addrspace(1) %121, i64 112
  store i16 %73, ptr addrspace(1) %135, align 2
  %136 = call i1 @llvm.is.fpclass.f32(float %31, i32 3)
  %137 = select i1 %136, float -7.000000e+00, float %31
  %138 = getelementptr i8, ptr addrspace(1) %121, i64 120
  store float %137, ptr addrspace(1) %138, align 4
  %139 = call i1 @llvm.is.fpclass.f32(float %76, i32 3)
  %140 = select i1 %139, float -7.000000e+00, float %76
  %141 = getelementptr i8, ptr addrspace(1) %121, i64 128
  store float %140, ptr addrspace(1) %141, align 4
  %142 = call i1 @llvm.is.fpclass.f32(float %77, i32 3)
  %143 = select i1 %142, float -7.000000e+00, float %77
  %144 = getelementptr i8, ptr addrspace(1) %121, i64 136
  store float %143, ptr addrspace(1) %144, align 4
  %145 = call i1 @llvm.is.fpclass.f32(float %79, i32 3)
  %146 = select i1 %145, float -7.000000e+00, float %79
  %147 = getelementptr i8, ptr addrspace(1) %121, i64 144
  store float %146, ptr addrspace(1) %147, align 4
  %148 = call i1 @llvm.is.fpclass.f64(double %80, i32 3)
  %149 = select i1 %148, double -7.000000e+00, double %80
  %150 = getelementptr i8, ptr addrspace(1) %121, i64 152
  store double %149, ptr addrspace(1) %150, align 8
  %151 = call i1 @llvm.is.fpclass.f64(double %81, i32 3)
  %152 = select i1 %151, double -7.000000e+00, double %81
  %153 = getelementptr i8, ptr addrspace(1) %121, i64 160
  store double %152, ptr addrspace(1) %153, align 8
  br i1 %82, label %154, label %157, !prof !5

154:                                              ; preds = %107
  %155 = inttoptr i64 %120 to ptr addrspace(1)
  %156 = getelementptr i8, ptr addrspace(1) %155, i64 168
  store i32 1, ptr addrspace(1) %156, align 4
  br label %157

157:                                              ; preds = %154, %107
  br i1 %83, label %158, label %161, !prof !5

158:                                              ; preds = %157
  %159 = inttoptr i64 %120 to ptr addrspace(1)
  %160 = getelementptr i8, ptr addrspace(1) %159, i64 176
  store i32 1, ptr addrspace(1) %160, align 4
  br label %161

161:                                              ; preds = %158, %157
  br i1 %84, label %162, label %165, !prof !5

162:                                              ; preds = %161
  %163 = inttoptr i64 %120 to ptr addrspace(1)
  %164 = getelementptr i8, ptr addrspace(1) %163, i64 184
  store i32 1, ptr addrspace(1) %164, align 4
  br label %165

165:                                              ; preds = %162, %161
  ret void
}

declare noundef align 4 ptr addrspace(4) @llvm.amdgcn.kernarg.segment.ptr()
declare noundef range(i32 0, 1024) i32 @llvm.amdgcn.workitem.id.x()
declare noundef i32 @llvm.amdgcn.workgroup.id.x()
declare i64 @llvm.amdgcn.softwqm.i64(i64)
declare i32 @llvm.amdgcn.perm(i32, i32, i32)
declare i1 @llvm.is.fpclass.f32(float, i32 immarg)
declare i1 @llvm.is.fpclass.f64(double, i32 immarg)

attributes #0 = { convergent norecurse nounwind "amdgpu-agpr-alloc"="0" "amdgpu-flat-work-group-size"="1,1024" "amdgpu-lds-size"="1024" "amdgpu-no-cluster-id-y" "amdgpu-no-cluster-id-z" "amdgpu-no-completion-action" "amdgpu-no-default-queue" "amdgpu-no-dispatch-id" "amdgpu-no-dispatch-ptr" "amdgpu-no-flat-scratch-init" "amdgpu-no-heap-ptr" "amdgpu-no-hostcall-ptr" "amdgpu-no-implicitarg-ptr" "amdgpu-no-lds-kernel-id" "amdgpu-no-multigrid-sync-arg" "amdgpu-no-queue-ptr" "amdgpu-no-workgroup-id-y" "amdgpu-no-workgroup-id-z" "amdgpu-no-workitem-id-y" "amdgpu-no-workitem-id-z" "amdgpu-waves-per-eu"="7" "uniform-work-group-size"="true" }

!llvm.module.flags = !{!0}

!0 = !{i32 1, !"amdhsa_code_object_version", i32 500}
!1 = !{!"u64", !"u64", !"u64"}
!2 = !{}
!3 = !{i32 0, i32 1024}
!4 = !{i32 0, i32 2147483647}
!5 = !{!"branch_weights", i32 1000, i32 1}
