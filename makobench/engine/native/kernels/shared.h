// What both kernels need: the engine's private thread interface, and a few vector steps.
#pragma once

#include <dlfcn.h>
#include <immintrin.h>

#include <algorithm>
#include <cstdint>
#include <cstring>
#include <vector>

#include "ggml.h"

extern "C" {
void ggml_barrier(ggml_threadpool *pool);
void ggml_threadpool_chunk_set(ggml_threadpool *pool, int value);
int ggml_threadpool_chunk_add(ggml_threadpool *pool, int value);
}

#ifdef __AVX512VNNI__
#define WIDE(name) _mm512_##name
using Floats = __m512;
using Wholes = __m512i;
using Halves = __m256i_u;
#else
#define WIDE(name) _mm256_##name
using Floats = __m256;
using Wholes = __m256i;
using Halves = __m128i_u;
#endif
constexpr int LANES = sizeof(Floats) / sizeof(float);

// Laid out as `ggml_compute_params` in the engine's ggml-cpu-impl.h, which is not installed.
struct Thread {
    int index, count;
    size_t scratch_size;
    void *scratch;
    ggml_threadpool *pool;
};

using Operation = void (*)(const Thread *, ggml_tensor *);

// The engine's own version of a function that we have taken the name of.
inline Operation original(const char *name) {
    return reinterpret_cast<Operation>(dlsym(RTLD_NEXT, name));
}

// Waits for every thread, then hands out the jobs 0 to count - 1 as threads come free.
template <typename Job>
void share_out(const Thread *thread, int count, Job job) {
    if (thread->index == 0) ggml_threadpool_chunk_set(thread->pool, thread->count);
    ggml_barrier(thread->pool);
    for (int n = thread->index; n < count; n = ggml_threadpool_chunk_add(thread->pool, 1)) job(n);
}

template <typename T>
T *at(const ggml_tensor *tensor, int64_t i1, int64_t i2 = 0, int64_t i3 = 0) {
    const size_t offset = i1 * tensor->nb[1] + i2 * tensor->nb[2] + i3 * tensor->nb[3];
    return reinterpret_cast<T *>(static_cast<char *>(tensor->data) + offset);
}

inline Floats load_halves(const ggml_fp16_t *from) { return WIDE(cvtph_ps)(*reinterpret_cast<const Halves *>(from)); }

// Wide registers in memory, to be filled eight values at a time.
inline __m256 *eights(void *registers) { return static_cast<__m256 *>(registers); }

inline float largest(__m256 x) {
    x = _mm256_max_ps(x, _mm256_permute2f128_ps(x, x, 1));
    x = _mm256_max_ps(x, _mm256_permute_ps(x, 0x4e));
    return _mm256_max_ps(x, _mm256_permute_ps(x, 0xb1))[0];
}

#ifdef __AVX512VNNI__
inline float largest(__m512 x) { return _mm512_reduce_max_ps(x); }
#endif

// Transposes the 4 x 4 square of 32-bit values in each half of four registers.
inline void transpose_halves(__m256 x[4]) {
    const __m256 a = _mm256_unpacklo_ps(x[0], x[1]), b = _mm256_unpackhi_ps(x[0], x[1]);
    const __m256 c = _mm256_unpacklo_ps(x[2], x[3]), d = _mm256_unpackhi_ps(x[2], x[3]);
    x[0] = _mm256_shuffle_ps(a, c, 0x44);
    x[1] = _mm256_shuffle_ps(a, c, 0xee);
    x[2] = _mm256_shuffle_ps(b, d, 0x44);
    x[3] = _mm256_shuffle_ps(b, d, 0xee);
}
