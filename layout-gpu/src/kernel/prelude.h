/* Makes one source valid as both CUDA C and OpenCL C 1.2. THREADS is the work-group size. */

typedef unsigned char u8;
typedef unsigned short u16;
typedef unsigned int u32;
typedef uint2 u32x2;
typedef uint4 u32x4;

#define UNROLL _Pragma("unroll")

#ifdef __OPENCL_VERSION__
typedef unsigned long u64;
#define KERNEL __kernel __attribute__((reqd_work_group_size(THREADS, 1, 1))) void
#define FUNCTION static
#define INLINE static inline __attribute__((always_inline))
#define GLOBAL __global
#define LOCAL __local
#define LOCAL_ARRAY __local
#define THREAD_INDEX ((u32)get_local_id(0))
#define GROUP_INDEX ((u64)get_group_id(0))
#define BARRIER() barrier(CLK_LOCAL_MEM_FENCE)
#define ATOMIC_MIN atomic_min
#define MULTIPLY_HIGH_u32 mul_hi
#define MULTIPLY_HIGH_u64 mul_hi
#else
typedef unsigned long long u64;
#define KERNEL extern "C" __global__ __launch_bounds__(THREADS) void
#define FUNCTION static __device__
#define INLINE static __device__ __forceinline__
#define GLOBAL
#define LOCAL
#define LOCAL_ARRAY __shared__
#define THREAD_INDEX threadIdx.x
#define GROUP_INDEX ((u64)blockIdx.x)
#define BARRIER() __syncthreads()
#define ATOMIC_MIN atomicMin
#define MULTIPLY_HIGH_u32 __umulhi
#define MULTIPLY_HIGH_u64 __umul64hi
#endif
