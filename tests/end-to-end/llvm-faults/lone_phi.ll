; llc -mcpu=gfx942
; LLVM 22 reads a scalar after a loop that lanes leave at different times.

target triple = "amdgcn-amd-amdhsa"

@table = protected addrspace(4) externally_initialized global <{ [32 x i8] }> <{ [32 x i8] c"B-P\08\B6Z\D6\BD\FF\00\00\00\0DI\16 \A5\87\C6r|\C3\DF\91N\DF;\02\B7\19\DDP" }>, align 8

define protected amdgpu_kernel void @test(ptr addrspace(4) byref([8 x i8]) align 8 %own, ptr addrspace(4) byref([8 x i8]) align 8 %out, ptr addrspace(4) byref([8 x i8]) align 8 %together) #0 !kernel_arg_type !1 {
  %1 = call i32 @llvm.amdgcn.workitem.id.x(), !range !2
  %2 = call i32 @llvm.amdgcn.workgroup.id.x(), !range !3
  %3 = shl i32 %2, 5
  %4 = add i32 %3, %1
  %5 = shl i32 %1, 5
  %6 = call ptr addrspace(4) @llvm.amdgcn.kernarg.segment.ptr()
  %7 = getelementptr i8, ptr addrspace(4) %6, i64 0
  %8 = getelementptr i8, ptr addrspace(4) %7, i32 0
  %9 = load i64, ptr addrspace(4) %8, align 8, !invariant.load !4
  %10 = zext i32 %4 to i64
  %11 = shl i64 %10, 5
  %12 = add i64 %9, %11
  %13 = inttoptr i64 %12 to ptr addrspace(1)
  %14 = load <2 x i64>, ptr addrspace(1) %13, align 16
  %15 = extractelement <2 x i64> %14, i32 0
  %16 = extractelement <2 x i64> %14, i32 1
  %17 = inttoptr i32 %5 to ptr addrspace(3)
  %18 = insertelement <2 x i64> poison, i64 %16, i32 0
  %19 = insertelement <2 x i64> %18, i64 %16, i32 1
  store <2 x i64> %19, ptr addrspace(3) %17, align 16
  %20 = getelementptr i8, ptr addrspace(3) %17, i32 16
  %21 = insertelement <2 x i64> poison, i64 %15, i32 0
  %22 = insertelement <2 x i64> %21, i64 %15, i32 1
  store <2 x i64> %22, ptr addrspace(3) %20, align 16
  %23 = getelementptr i8, ptr addrspace(1) %13, i64 16
  %24 = load i32, ptr addrspace(1) %23, align 4
  %25 = trunc i32 %24 to i16
  %26 = sext i16 %25 to i32
  %27 = sitofp i32 %26 to float
  %28 = mul i32 %24, -1640531533
  %29 = add i32 %28, 1
  %30 = lshr i32 %29, 10
  %31 = xor i32 %29, %30
  %32 = mul i32 %31, -1640531531
  %33 = add i32 %32, 2
  %34 = lshr i32 %33, 11
  %35 = xor i32 %33, %34
  %36 = mul i32 %35, -1640531529
  %37 = add i32 %36, 3
  %38 = lshr i32 %37, 12
  %39 = xor i32 %37, %38
  %40 = mul i32 %39, -1640531527
  %41 = add i32 %40, 4
  %42 = lshr i32 %41, 13
  %43 = xor i32 %41, %42
  %44 = mul i32 %43, -1640531525
  %45 = add i32 %44, 5
  %46 = lshr i32 %45, 14
  %47 = xor i32 %45, %46
  %48 = mul i32 %47, -1640531523
  %49 = add i32 %48, 6
  %50 = lshr i32 %49, 15
  %51 = xor i32 %49, %50
  %52 = mul i32 %51, -1640531521
  %53 = add i32 %52, 7
  %54 = lshr i32 %53, 16
  %55 = xor i32 %53, %54
  %56 = mul i32 %55, -1640531519
  %57 = add i32 %56, 8
  %58 = lshr i32 %57, 17
  %59 = xor i32 %57, %58
  %60 = mul i32 %59, -1640531517
  %61 = add i32 %60, 9
  %62 = lshr i32 %61, 18
  %63 = xor i32 %61, %62
  %64 = insertelement <2 x i32> poison, i32 %31, i32 0
  %65 = insertelement <2 x i32> %64, i32 %35, i32 1
  %66 = bitcast <2 x i32> %65 to i64
  %67 = sext i32 %39 to i64
  %68 = trunc i32 %43 to i16
  %69 = trunc i32 %47 to i16
  %70 = trunc i32 %51 to i8
  %71 = sext i8 %70 to i32
  %72 = sitofp i32 %71 to float
  %73 = bitcast i32 %55 to float
  %74 = and i32 %59, 65535
  %75 = uitofp i32 %74 to float
  %76 = fpext float %72 to double
  %77 = sitofp i32 %63 to double
  %78 = icmp slt i32 %31, 0
  %79 = icmp sge i32 %35, 0
  %80 = icmp slt i32 %35, 0
  %81 = icmp slt i32 %39, 0
  %82 = and i32 %63, 3
  br label %83

83:                                               ; preds = %327, %0
  %84 = phi i32 [ 0, %0 ], [ %273, %327 ]
  %85 = phi i32 [ 0, %0 ], [ %330, %327 ]
  %86 = phi i32 [ 0, %0 ], [ %275, %327 ]
  %87 = phi i32 [ undef, %0 ], [ %276, %327 ]
  %88 = phi i1 [ undef, %0 ], [ %277, %327 ]
  %89 = phi i32 [ undef, %0 ], [ %278, %327 ]
  %90 = phi i32 [ undef, %0 ], [ %279, %327 ]
  %91 = phi i1 [ undef, %0 ], [ %280, %327 ]
  %92 = phi i32 [ undef, %0 ], [ %281, %327 ]
  %93 = phi i32 [ undef, %0 ], [ %282, %327 ]
  %94 = phi i32 [ undef, %0 ], [ %266, %327 ]
  %95 = phi i1 [ undef, %0 ], [ %267, %327 ]
  %96 = phi i32 [ undef, %0 ], [ %268, %327 ]
  %97 = phi i32 [ undef, %0 ], [ %269, %327 ]
  %98 = phi i1 [ undef, %0 ], [ %270, %327 ]
  %99 = phi i32 [ undef, %0 ], [ %271, %327 ]
  %100 = phi i32 [ undef, %0 ], [ %272, %327 ]
  %101 = icmp eq i32 %85, 0
  br i1 %101, label %102, label %265

102:                                              ; preds = %83
  %103 = icmp ult i32 %84, 1
  br i1 %103, label %104, label %105

104:                                              ; preds = %102
  br label %108

105:                                              ; preds = %102
  %106 = icmp ult i32 %84, 2
  br i1 %106, label %107, label %178

107:                                              ; preds = %105
  br label %108

108:                                              ; preds = %177, %174, %107, %104
  %109 = phi i32 [ %87, %107 ], [ %117, %177 ], [ %109, %174 ], [ %94, %104 ]
  %110 = phi i1 [ %88, %107 ], [ %118, %177 ], [ %110, %174 ], [ %95, %104 ]
  %111 = phi i32 [ %89, %107 ], [ %176, %177 ], [ %111, %174 ], [ %96, %104 ]
  %112 = phi i32 [ %90, %107 ], [ %119, %177 ], [ %112, %174 ], [ %97, %104 ]
  %113 = phi i1 [ %91, %107 ], [ %123, %177 ], [ %113, %174 ], [ %98, %104 ]
  %114 = phi i32 [ %92, %107 ], [ %124, %177 ], [ %114, %174 ], [ %99, %104 ]
  %115 = phi i32 [ %93, %107 ], [ %125, %177 ], [ %115, %174 ], [ %100, %104 ]
  %116 = phi i32 [ %24, %107 ], [ %116, %177 ], [ %168, %174 ], [ %24, %104 ]
  %117 = phi i32 [ %47, %107 ], [ %117, %177 ], [ %169, %174 ], [ %47, %104 ]
  %118 = phi i1 [ %78, %107 ], [ %118, %177 ], [ %170, %174 ], [ %78, %104 ]
  %119 = phi i32 [ %82, %107 ], [ %119, %177 ], [ %172, %174 ], [ %82, %104 ]
  %120 = phi i32 [ %87, %107 ], [ %120, %177 ], [ %165, %174 ], [ %87, %104 ]
  %121 = phi i1 [ %88, %107 ], [ %121, %177 ], [ %166, %174 ], [ %88, %104 ]
  %122 = phi i32 [ %89, %107 ], [ %122, %177 ], [ %167, %174 ], [ %89, %104 ]
  %123 = phi i1 [ %91, %107 ], [ %123, %177 ], [ %170, %174 ], [ %91, %104 ]
  %124 = phi i32 [ %92, %107 ], [ %124, %177 ], [ %169, %174 ], [ %92, %104 ]
  %125 = phi i32 [ %93, %107 ], [ %125, %177 ], [ %168, %174 ], [ %93, %104 ]
  %126 = phi i32 [ 0, %107 ], [ 0, %177 ], [ 1, %174 ], [ 1, %104 ]
  %127 = icmp eq i32 %126, 0
  br i1 %127, label %128, label %163

128:                                              ; preds = %108
  %129 = inttoptr i32 %5 to ptr addrspace(3)
  %130 = getelementptr i8, ptr addrspace(3) %129, i32 4
  %131 = atomicrmw add ptr addrspace(3) %130, i32 %35 syncscope("workgroup") monotonic, align 4, !amdgpu.no.fine.grained.memory !4
  br label %132

132:                                              ; preds = %136, %128
  %133 = phi i32 [ 6, %128 ], [ %134, %136 ]
  %134 = add i32 %133, -1
  %135 = icmp sge i32 %134, 0
  br i1 %135, label %136, label %150

136:                                              ; preds = %132
  br i1 %110, label %137, label %132

137:                                              ; preds = %136
  %138 = add i32 %133, -2
  %139 = icmp sge i32 %138, 0
  br i1 %139, label %140, label %150

140:                                              ; preds = %149, %144, %137
  %141 = phi i32 [ %138, %137 ], [ %147, %149 ], [ %142, %144 ]
  %142 = add i32 %141, -1
  %143 = icmp sge i32 %142, 0
  br i1 %143, label %144, label %150

144:                                              ; preds = %140
  br i1 %110, label %145, label %140

145:                                              ; preds = %149, %144
  %146 = phi i32 [ %142, %144 ], [ %147, %149 ]
  %147 = add i32 %146, -1
  %148 = icmp sge i32 %147, 0
  br i1 %148, label %149, label %150

149:                                              ; preds = %145
  br i1 %80, label %145, label %140

150:                                              ; preds = %145, %140, %137, %132
  br i1 %79, label %151, label %160

151:                                              ; preds = %150
  %152 = mul i32 %131, 77
  %153 = add i32 %152, %55
  %154 = mul i32 %109, 31
  %155 = add i32 %154, %153
  %156 = and i32 %155, 3
  %157 = icmp ne i32 %156, 0
  %158 = add i32 %111, -1
  %159 = icmp slt i32 %158, 0
  br i1 %159, label %160, label %265

160:                                              ; preds = %151, %150
  %161 = phi i32 [ %109, %150 ], [ %155, %151 ]
  %162 = phi i1 [ %110, %150 ], [ %157, %151 ]
  br label %164

163:                                              ; preds = %108
  br i1 %81, label %164, label %175

164:                                              ; preds = %163, %160
  %165 = phi i32 [ %120, %163 ], [ %109, %160 ]
  %166 = phi i1 [ %121, %163 ], [ %110, %160 ]
  %167 = phi i32 [ %122, %163 ], [ %111, %160 ]
  %168 = phi i32 [ %116, %163 ], [ %131, %160 ]
  %169 = phi i32 [ %117, %163 ], [ %161, %160 ]
  %170 = phi i1 [ %118, %163 ], [ %162, %160 ]
  %171 = phi i32 [ %119, %163 ], [ %112, %160 ]
  %172 = add i32 %171, -1
  %173 = icmp sge i32 %172, 0
  br i1 %173, label %174, label %265

174:                                              ; preds = %164
  br label %108

175:                                              ; preds = %163
  %176 = and i32 %43, 3
  br label %177

177:                                              ; preds = %175
  br label %108

178:                                              ; preds = %105
  %179 = load i8, ptr addrspace(4) inttoptr (i64 ptrtoint (ptr addrspace(4) @table to i64) to ptr addrspace(4)), align 1, !invariant.load !4
  %180 = sext i8 %179 to i32
  br i1 %80, label %181, label %197

181:                                              ; preds = %178
  %182 = select i1 %81, i32 1, i32 0
  br label %183

183:                                              ; preds = %194, %188, %181
  %184 = phi i32 [ 6, %181 ], [ %184, %188 ], [ %192, %194 ]
  %185 = phi i32 [ 6, %181 ], [ %189, %188 ], [ %192, %194 ]
  %186 = phi i32 [ %182, %181 ], [ 1, %188 ], [ %195, %194 ]
  %187 = icmp eq i32 %186, 0
  br i1 %187, label %188, label %191

188:                                              ; preds = %183
  %189 = add i32 %184, -1
  %190 = icmp slt i32 %189, 0
  br i1 %190, label %196, label %183

191:                                              ; preds = %183
  %192 = add i32 %185, -1
  %193 = icmp sge i32 %192, 0
  br i1 %193, label %194, label %196

194:                                              ; preds = %191
  %195 = select i1 %91, i32 1, i32 0
  br label %183

196:                                              ; preds = %191, %188
  br label %210

197:                                              ; preds = %178
  %198 = and i32 %93, 3
  br label %199

199:                                              ; preds = %199, %197
  %200 = phi i64 [ %66, %197 ], [ %207, %199 ]
  %201 = phi i32 [ %180, %197 ], [ %203, %199 ]
  %202 = phi i32 [ %198, %197 ], [ %208, %199 ]
  %203 = mul i32 %201, 31
  %204 = insertelement <2 x i32> poison, i32 %203, i32 0
  %205 = insertelement <2 x i32> %204, i32 %35, i32 1
  %206 = bitcast <2 x i32> %205 to i64
  %207 = select i1 %91, i64 %200, i64 %206
  %208 = add i32 %202, -1
  %209 = icmp slt i32 %208, 0
  br i1 %209, label %210, label %199

210:                                              ; preds = %199, %196
  %211 = phi i64 [ %66, %196 ], [ %207, %199 ]
  %212 = phi i32 [ %180, %196 ], [ %203, %199 ]
  %213 = call ptr addrspace(4) @llvm.amdgcn.kernarg.segment.ptr()
  %214 = getelementptr i8, ptr addrspace(4) %213, i64 0
  %215 = getelementptr i8, ptr addrspace(4) %214, i32 0
  %216 = getelementptr i8, ptr addrspace(4) %215, i32 8
  %217 = load i64, ptr addrspace(4) %216, align 8, !invariant.load !4
  %218 = mul i64 %10, 192
  %219 = add i64 %217, %218
  %220 = inttoptr i64 %219 to ptr addrspace(1)
  store i32 %93, ptr addrspace(1) %220, align 4
  %221 = getelementptr i8, ptr addrspace(1) %220, i64 8
  store i32 %31, ptr addrspace(1) %221, align 4
  %222 = getelementptr i8, ptr addrspace(1) %220, i64 16
  store i32 %35, ptr addrspace(1) %222, align 4
  %223 = getelementptr i8, ptr addrspace(1) %220, i64 24
  store i32 %39, ptr addrspace(1) %223, align 4
  %224 = getelementptr i8, ptr addrspace(1) %220, i64 32
  store i32 %43, ptr addrspace(1) %224, align 4
  %225 = getelementptr i8, ptr addrspace(1) %220, i64 40
  store i32 %92, ptr addrspace(1) %225, align 4
  %226 = getelementptr i8, ptr addrspace(1) %220, i64 48
  store i32 %51, ptr addrspace(1) %226, align 4
  %227 = getelementptr i8, ptr addrspace(1) %220, i64 56
  store i32 %212, ptr addrspace(1) %227, align 4
  %228 = getelementptr i8, ptr addrspace(1) %220, i64 64
  store i32 %59, ptr addrspace(1) %228, align 4
  %229 = getelementptr i8, ptr addrspace(1) %220, i64 72
  store i32 %63, ptr addrspace(1) %229, align 4
  %230 = getelementptr i8, ptr addrspace(1) %220, i64 80
  store i64 %15, ptr addrspace(1) %230, align 8
  %231 = getelementptr i8, ptr addrspace(1) %220, i64 88
  store i64 %211, ptr addrspace(1) %231, align 8
  %232 = getelementptr i8, ptr addrspace(1) %220, i64 96
  store i64 %67, ptr addrspace(1) %232, align 8
  %233 = getelementptr i8, ptr addrspace(1) %220, i64 104
  store i16 %68, ptr addrspace(1) %233, align 2
  %234 = getelementptr i8, ptr addrspace(1) %220, i64 112
  store i16 %69, ptr addrspace(1) %234, align 2
  %235 = call i1 @llvm.is.fpclass.f32(float %27, i32 3)
  %236 = select i1 %235, float -7.000000e+00, float %27
  %237 = getelementptr i8, ptr addrspace(1) %220, i64 120
  store float %236, ptr addrspace(1) %237, align 4
  %238 = call i1 @llvm.is.fpclass.f32(float %72, i32 3)
  %239 = select i1 %238, float -7.000000e+00, float %72
  %240 = getelementptr i8, ptr addrspace(1) %220, i64 128
  store float %239, ptr addrspace(1) %240, align 4
  %241 = call i1 @llvm.is.fpclass.f32(float %73, i32 3)
  %242 = select i1 %241, float -7.000000e+00, float %73
  %243 = getelementptr i8, ptr addrspace(1) %220, i64 136
  store float %242, ptr addrspace(1) %243, align 4
  %244 = call i1 @llvm.is.fpclass.f32(float %75, i32 3)
  %245 = select i1 %244, float -7.000000e+00, float %75
  %246 = getelementptr i8, ptr addrspace(1) %220, i64 144
  store float %245, ptr addrspace(1) %246, align 4
  %247 = call i1 @llvm.is.fpclass.f64(double %76, i32 3)
  %248 = select i1 %247, double -7.000000e+00, double %76
  %249 = getelementptr i8, ptr addrspace(1) %220, i64 152
  store double %248, ptr addrspace(1) %249, align 8
  %250 = call i1 @llvm.is.fpclass.f64(double %77, i32 3)
  %251 = select i1 %250, double -7.000000e+00, double %77
  %252 = getelementptr i8, ptr addrspace(1) %220, i64 160
  store double %251, ptr addrspace(1) %252, align 8
  br i1 %91, label %253, label %256

253:                                              ; preds = %210
  %254 = inttoptr i64 %219 to ptr addrspace(1)
  %255 = getelementptr i8, ptr addrspace(1) %254, i64 168
  store i32 1, ptr addrspace(1) %255, align 4
  br label %256

256:                                              ; preds = %253, %210
  br i1 %80, label %257, label %260

257:                                              ; preds = %256
  %258 = inttoptr i64 %219 to ptr addrspace(1)
  %259 = getelementptr i8, ptr addrspace(1) %258, i64 176
  store i32 1, ptr addrspace(1) %259, align 4
  br label %260

260:                                              ; preds = %257, %256
  br i1 %81, label %261, label %264

261:                                              ; preds = %260
  %262 = inttoptr i64 %219 to ptr addrspace(1)
  %263 = getelementptr i8, ptr addrspace(1) %262, i64 184
  store i32 1, ptr addrspace(1) %263, align 4
  br label %264

264:                                              ; preds = %261, %260
  br label %265

265:                                              ; preds = %264, %164, %151, %83
  %266 = phi i32 [ %87, %264 ], [ %109, %151 ], [ %109, %164 ], [ %94, %83 ]
  %267 = phi i1 [ %88, %264 ], [ %110, %151 ], [ %110, %164 ], [ %95, %83 ]
  %268 = phi i32 [ %89, %264 ], [ %111, %151 ], [ %111, %164 ], [ %96, %83 ]
  %269 = phi i32 [ %90, %264 ], [ %112, %151 ], [ %112, %164 ], [ %97, %83 ]
  %270 = phi i1 [ %91, %264 ], [ %113, %151 ], [ %113, %164 ], [ %98, %83 ]
  %271 = phi i32 [ %92, %264 ], [ %114, %151 ], [ %114, %164 ], [ %99, %83 ]
  %272 = phi i32 [ %93, %264 ], [ %115, %151 ], [ %115, %164 ], [ %100, %83 ]
  %273 = phi i32 [ %84, %264 ], [ 1, %151 ], [ 2, %164 ], [ %84, %83 ]
  %274 = phi i32 [ 1, %264 ], [ 0, %151 ], [ 3, %164 ], [ %85, %83 ]
  %275 = phi i32 [ %86, %264 ], [ %86, %151 ], [ -1, %164 ], [ %86, %83 ]
  %276 = phi i32 [ %87, %264 ], [ %155, %151 ], [ %165, %164 ], [ %87, %83 ]
  %277 = phi i1 [ %88, %264 ], [ %157, %151 ], [ %166, %164 ], [ %88, %83 ]
  %278 = phi i32 [ %89, %264 ], [ %158, %151 ], [ %167, %164 ], [ %89, %83 ]
  %279 = phi i32 [ %90, %264 ], [ %112, %151 ], [ %171, %164 ], [ %90, %83 ]
  %280 = phi i1 [ %91, %264 ], [ %113, %151 ], [ %170, %164 ], [ %91, %83 ]
  %281 = phi i32 [ %92, %264 ], [ %114, %151 ], [ %169, %164 ], [ %92, %83 ]
  %282 = phi i32 [ %93, %264 ], [ %115, %151 ], [ %168, %164 ], [ %93, %83 ]
  %283 = icmp ne i32 %274, 1
  %284 = call i64 @llvm.amdgcn.ballot.i64(i1 %283)
  %285 = call i32 @llvm.amdgcn.mbcnt.lo(i32 -1, i32 0)
  %286 = call i32 @llvm.amdgcn.mbcnt.hi(i32 -1, i32 %285), !range !5
  %287 = icmp uge i32 %274, 3
  %288 = call i64 @llvm.amdgcn.ballot.i64(i1 %287)
  br label %289

289:                                              ; preds = %293, %265
  %290 = phi i64 [ %288, %265 ], [ %315, %293 ]
  %291 = phi i64 [ 0, %265 ], [ %314, %293 ]
  %292 = icmp ne i64 %290, 0
  br i1 %292, label %293, label %316

293:                                              ; preds = %289
  %294 = call i64 @llvm.cttz.i64(i64 %290, i1 false)
  %295 = trunc i64 %294 to i32
  %296 = call i32 @llvm.amdgcn.readlane.i32(i32 %275, i32 %295)
  %297 = call i32 @llvm.amdgcn.readlane.i32(i32 %274, i32 %295)
  %298 = icmp eq i32 %274, %297
  %299 = icmp eq i32 %275, %296
  %300 = and i1 %298, %299
  %301 = xor i32 %286, %295
  %302 = icmp ult i32 %301, 32
  %303 = and i1 %300, %302
  %304 = call i64 @llvm.amdgcn.ballot.i64(i1 %303)
  %305 = xor i64 %304, -1
  %306 = zext i32 %296 to i64
  %307 = and i32 %295, 32
  %308 = zext i32 %307 to i64
  %309 = shl i64 %306, %308
  %310 = and i64 %309, %284
  %311 = and i64 %310, %305
  %312 = icmp eq i64 %311, 0
  %313 = select i1 %312, i64 %304, i64 0
  %314 = or i64 %291, %313
  %315 = and i64 %290, %305
  br label %289

316:                                              ; preds = %289
  %317 = zext i32 %286 to i64
  %318 = lshr i64 %291, %317
  %319 = trunc i64 %318 to i1
  %320 = icmp eq i32 %274, 2
  %321 = icmp eq i64 %284, 0
  %322 = icmp ne i64 %284, 0
  %323 = call i64 @llvm.amdgcn.ballot.i64(i1 %320)
  %324 = icmp eq i64 %323, %284
  %325 = and i1 %322, %324
  br i1 %325, label %326, label %327

326:                                              ; preds = %316
  fence syncscope("workgroup") release
  call void @llvm.amdgcn.s.barrier()
  fence syncscope("workgroup") acquire
  call void asm sideeffect "", "~{memory}"() #7
  br label %327

327:                                              ; preds = %326, %316
  %328 = and i1 %325, %320
  %329 = or i1 %319, %328
  %330 = select i1 %329, i32 0, i32 %274
  br i1 %321, label %331, label %83

331:                                              ; preds = %327
  ret void
}

declare noundef range(i32 0, 1024) i32 @llvm.amdgcn.workitem.id.x()
declare noundef i32 @llvm.amdgcn.workgroup.id.x()
declare noundef align 4 ptr addrspace(4) @llvm.amdgcn.kernarg.segment.ptr()
declare i1 @llvm.is.fpclass.f32(float, i32 immarg)
declare i1 @llvm.is.fpclass.f64(double, i32 immarg)
declare i64 @llvm.amdgcn.ballot.i64(i1)
declare i32 @llvm.amdgcn.mbcnt.lo(i32, i32)
declare i32 @llvm.amdgcn.mbcnt.hi(i32, i32)
declare i64 @llvm.cttz.i64(i64, i1 immarg)
declare i32 @llvm.amdgcn.readlane.i32(i32, i32)
declare void @llvm.amdgcn.s.barrier()

attributes #0 = { convergent norecurse nounwind "amdgpu-agpr-alloc"="0" "amdgpu-flat-work-group-size"="1,1024" "amdgpu-lds-size"="1024" "amdgpu-no-cluster-id-y" "amdgpu-no-cluster-id-z" "amdgpu-no-completion-action" "amdgpu-no-default-queue" "amdgpu-no-dispatch-id" "amdgpu-no-dispatch-ptr" "amdgpu-no-flat-scratch-init" "amdgpu-no-heap-ptr" "amdgpu-no-hostcall-ptr" "amdgpu-no-implicitarg-ptr" "amdgpu-no-lds-kernel-id" "amdgpu-no-multigrid-sync-arg" "amdgpu-no-queue-ptr" "amdgpu-no-workgroup-id-y" "amdgpu-no-workgroup-id-z" "amdgpu-no-workitem-id-y" "amdgpu-no-workitem-id-z" "uniform-work-group-size"="true" }
attributes #7 = { nounwind }

!llvm.module.flags = !{!0}

!0 = !{i32 1, !"amdhsa_code_object_version", i32 500}
!1 = !{!"u64", !"u64", !"u64"}
!2 = !{i32 0, i32 1024}
!3 = !{i32 0, i32 2147483647}
!4 = !{}
!5 = !{i32 0, i32 64}
