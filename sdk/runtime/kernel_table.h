// Everything that a program may leave out of the runtime. Each row is a name, the condition under
// which a model needs it, and its code. kernel_choice.cc reads the conditions and link_kernels.h
// the code, so that a model's kernels can be listed without linking any of them.
#ifndef TARE_SDK_RUNTIME_KERNEL_TABLE_H_
#define TARE_SDK_RUNTIME_KERNEL_TABLE_H_

// X(name, operator, condition on the layer, kernel). A layer gets the first row that matches, and
// each operator ends with `Otherwise`. A name starts with the operator's, as `tare inspect` prints
// it. Apps' build files use the names, so they are public.
// clang-format off
#define TARE_KERNELS(X)                                                                            \
  X(conv_float, Conv, IsFloat, Packed(xnnpack::PackConv<float>))                                   \
  X(conv_int8, Conv, Otherwise, X86Or<xnnpack::PackConv<int8_t>>())                                \
  X(fully_connected_hybrid4, FullyConnected, IsHybrid4, Packed(xnnpack::PackHybrid<4>))            \
  X(fully_connected_hybrid8, FullyConnected, IsHybrid, X86Or<xnnpack::PackHybrid<8>>())            \
  X(fully_connected_float, FullyConnected, IsFloat, Packed(xnnpack::PackFullyConnected<float>))    \
  X(fully_connected_int8, FullyConnected, Otherwise, X86Or<xnnpack::PackFullyConnected<int8_t>>()) \
  X(channel_affine_float, ChannelAffine, IsFloat, Packed(xnnpack::PackConv<float>))                \
  X(channel_affine_int8, ChannelAffine, Otherwise, Packed(xnnpack::PackConv<int8_t>))              \
  X(add_reproducible, Add, IsReproducible, BinaryOnSdk<Op>())                                      \
  X(add_float, Add, IsFloat, ThenClamp<Op, float>())                                               \
  X(add_int8, Add, Otherwise, ThenClamp<Op, int8_t>())                                             \
  X(subtract_reproducible, Subtract, IsReproducible, BinaryOnSdk<Op>())                            \
  X(subtract_float, Subtract, IsFloat, ThenClamp<Op, float>())                                     \
  X(subtract_int8, Subtract, Otherwise, ThenClamp<Op, int8_t>())                                   \
  X(multiply_reproducible, Multiply, IsReproducible, BinaryOnSdk<Op>())                            \
  X(multiply_float, Multiply, IsFloat, ThenClamp<Op, float>())                                     \
  X(multiply_int8, Multiply, Otherwise, ThenClamp<Op, int8_t>())                                   \
  X(minimum, Minimum, Otherwise, BinaryOnSdk<Op>())                                                \
  X(maximum, Maximum, Otherwise, BinaryOnSdk<Op>())                                                \
  X(prelu, PRelu, Otherwise, BinaryOnSdk<Op>())                                                    \
  X(pairwise, Pairwise, Otherwise, BinaryOnSdk<Op>())                                              \
  X(table_float, LookupTable, IsFloat, Plain(kernels::MakeExpressionStep))                         \
  X(table_int8, LookupTable, Otherwise, Plain(kernels::MakeLookupStep))                            \
  X(max_pool_float, MaxPool, IsFloat, Plain(kernels::MakeMaxPoolStep<float>))                      \
  X(max_pool_int8, MaxPool, Otherwise, Plain(MakeInt8MaxPoolStep))                                 \
  X(average_pool_float, AveragePool, IsFloat, Plain(kernels::MakeAveragePoolStep<float>))          \
  X(average_pool_int8, AveragePool, Otherwise, Plain(kernels::MakeAveragePoolStep<int8_t>))        \
  X(mean_reproducible, Mean, IsReproducible, Plain(kernels::MakeReduceStep<float>))                \
  X(mean_float, Mean, IsFloat, OnXnnpack<Op>())                                                    \
  X(mean_int8, Mean, Otherwise, ThenClamp<Op, int8_t>())                                           \
  X(reduce_float, Reduce, IsFloat, Plain(kernels::MakeReduceStep<float>))                          \
  X(reduce_integers, Reduce, HoldsIntegers, Plain(kernels::MakeReduceStep<int64_t>))               \
  X(reduce_int8, Reduce, Otherwise, Plain(kernels::MakeReduceStep<int8_t>))                        \
  X(softmax_reproducible, Softmax, IsReproducible, OnSdk<Op>())                                    \
  X(softmax_float, Softmax, IsFloat, OnXnnpack<Op>())                                              \
  X(softmax_int8, Softmax, Otherwise, OnSdk<Op>())                                                 \
  X(pad_integers, Pad, PadsIntegers, Plain(kernels::MakeIntegerPadStep))                           \
  X(pad_constant, Pad, PadsWithConstant, OnXnnpack<Op>())                                          \
  X(pad_from_input, Pad, Otherwise, OnSdk<Op>())                                                   \
  X(transpose_integers, Transpose, HoldsIntegers, Plain(kernels::MakeIntegerTransposeStep))        \
  X(transpose_colours, Transpose, InterleavesColours, OnSdk<Op>())                                 \
  X(transpose_general, Transpose, Otherwise, OnXnnpack<Op>())                                      \
  X(reshape, Reshape, Otherwise, Kernel())                                                         \
  X(concat, Concat, Otherwise, OnSdk<Op>())                                                        \
  X(convert, Convert, Otherwise, OnSdk<Op>())                                                      \
  X(slice, Slice, Otherwise, OnSdk<Op>())                                                          \
  X(resize_nearest, ResizeNearest, Otherwise, OnSdk<Op>())                                         \
  X(resize_bilinear, ResizeBilinear, Otherwise, OnSdk<Op>())                                       \
  X(arg_max, ArgMax, Otherwise, OnSdk<Op>())                                                       \
  X(mat_mul, MatMul, Otherwise, OnXnnpack<Op>())                                                   \
  X(normalize, Normalize, Otherwise, OnSdk<Op>())                                                  \
  X(gather, Gather, Otherwise, OnSdk<Op>())                                                        \
  X(embedding, Embedding, Otherwise, OnSdk<Op>())                                                  \
  X(cast, Cast, Otherwise, OnSdk<Op>())                                                            \
  X(integer_arithmetic, IntegerArithmetic, Otherwise, OnSdk<Op>())                                 \
  X(compare, Compare, Otherwise, OnSdk<Op>())                                                      \
  X(select, Select, Otherwise, OnSdk<Op>())                                                        \
  X(scan, Scan, Otherwise, OnSdk<Op>())                                                            \
  X(scatter, Scatter, Otherwise, OnSdk<Op>())                                                      \
  X(recurrent, Recurrent, Otherwise, OnSdk<Op>())                                                  \
  X(top_k, TopK, Otherwise, OnSdk<Op>())                                                           \
  X(non_zero, NonZero, Otherwise, OnSdk<Op>())                                                     \
  X(non_max_suppression, NonMaxSuppression, Otherwise, OnSdk<Op>())                                \
  X(positions, Positions, Otherwise, OnSdk<Op>())                                                  \
  X(axis_size, AxisSize, Otherwise, OnSdk<Op>())

// Optional parts that are no kernels: X(name, condition, function). The condition is an expression
// of a model's `file` and of the verified `model`; rules/embed/select_kernels.cc evaluates it. A
// tare_runtime with `operators` is for unknown models, and so has all of these.
#define TARE_PARTS(X)                                                                              \
  X(migration, format::NeedsMigration(*schema::GetModel(file.data())), format::Migrate)            \
  X(size_tracking, format::HasCounts(model), MakeSizeTracker)                                      \
  X(fusion, runtime::HasFusedStep(model), kernels::MakeActivation)
// clang-format on

#endif  // TARE_SDK_RUNTIME_KERNEL_TABLE_H_
