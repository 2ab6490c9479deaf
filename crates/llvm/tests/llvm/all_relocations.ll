; f(selector, x) makes the code generator use each kind of reference that it has: constants of every size, a jump
; table, a table of pointers, variables, calls within the object and to the C library.

@bytes = internal constant [4 x i8] [i8 3, i8 5, i8 7, i8 11]
@functions = internal constant [2 x ptr] [ptr @twice, ptr @thrice]
@counter = global i64 100
@narrow = internal global i8 1
@short = internal global i16 2
@word = internal global i32 3
@zeros = internal global [4096 x i8] zeroinitializer, align 64

declare void @llvm.memset.p0.i64(ptr, i8, i64, i1)
declare void @llvm.memcpy.p0.p0.i64(ptr, ptr, i64, i1)
declare i32 @llvm.vector.reduce.add.v32i32(<32 x i32>)

define internal i64 @twice(i64 %x) noinline {
  %y = mul i64 %x, 2
  ret i64 %y
}

define i64 @thrice(i64 %x) noinline {
  %y = mul i64 %x, 3
  ret i64 %y
}

define i64 @f(i64 %selector, i64 %x) {
  switch i64 %selector, label %other [
    i64 0, label %table
    i64 1, label %pointer
    i64 2, label %variables
    i64 3, label %library
    i64 4, label %vector
    i64 5, label %float
    i64 6, label %calls
  ]
table:
  %byte.at = getelementptr i8, ptr @bytes, i64 %x
  %byte = load i8, ptr %byte.at
  %byte.wide = zext i8 %byte to i64
  ret i64 %byte.wide
pointer:
  %function.at = getelementptr ptr, ptr @functions, i64 %x
  %function = load ptr, ptr %function.at
  %result = call i64 %function(i64 7)
  ret i64 %result
variables:
  %old = load i64, ptr @counter
  %new = add i64 %old, %x
  store i64 %new, ptr @counter
  %a = load volatile i8, ptr @narrow
  %b = load volatile i16, ptr @short
  %c = load volatile i32, ptr @word
  %a.wide = zext i8 %a to i64
  %b.wide = zext i16 %b to i64
  %c.wide = zext i32 %c to i64
  %ab = add i64 %a.wide, %b.wide
  %abc = add i64 %ab, %c.wide
  %sum = add i64 %abc, %new
  ret i64 %sum
library:
  %copy = getelementptr i8, ptr @zeros, i64 2048
  call void @llvm.memset.p0.i64(ptr @zeros, i8 9, i64 %x, i1 true)
  call void @llvm.memcpy.p0.p0.i64(ptr %copy, ptr @zeros, i64 %x, i1 true)
  %copied = load i64, ptr %copy
  ret i64 %copied
vector:
  %x.narrow = trunc i64 %x to i32
  %first = insertelement <32 x i32> poison, i32 %x.narrow, i64 0
  %all = shufflevector <32 x i32> %first, <32 x i32> poison, <32 x i32> zeroinitializer
  %mixed = xor <32 x i32> %all, <i32 0, i32 1, i32 2, i32 3, i32 4, i32 5, i32 6, i32 7, i32 8, i32 9, i32 10,
    i32 11, i32 12, i32 13, i32 14, i32 15, i32 16, i32 17, i32 18, i32 19, i32 20, i32 21, i32 22, i32 23, i32 24,
    i32 25, i32 26, i32 27, i32 28, i32 29, i32 30, i32 31>
  %total = call i32 @llvm.vector.reduce.add.v32i32(<32 x i32> %mixed)
  %total.wide = zext i32 %total to i64
  ret i64 %total.wide
float:
  %real = uitofp i64 %x to double
  %scaled = fmul double %real, 1.234567e+02
  %whole = fptoui double %scaled to i64
  ret i64 %whole
calls:
  %doubled = call i64 @twice(i64 %x)
  %tripled = tail call i64 @thrice(i64 %doubled)
  ret i64 %tripled
other:
  ret i64 0
}
