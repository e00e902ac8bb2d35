// Q8_0 weights times a batch of tokens. A panel of rows is turned on its side once, and serves every token.
// The arithmetic is the engine's: inputs rounded to Q8_0, whole-number sums in a block, then the two scales.

#include "shared.h"

namespace {

constexpr int BLOCK = 32, ROWS = 2 * LANES, TOKENS = 4, JOBS_A_THREAD = 3, TOKENS_A_JOB = 128;

// Each four 8-bit values become SPREAD 32-bit lanes, in the form that `add_products` takes.
#ifdef __AVX512VNNI__
constexpr int SPREAD = 1, OFFSET = 128;  // the instruction wants one side unsigned

__m256i spread_weights(__m256i fours, int) { return fours ^ _mm256_set1_epi8(-OFFSET); }
void spread_inputs(__m256i words, int32_t *to) { _mm_storeu_epi8(to, _mm256_cvtepi16_epi8(words)); }
Wholes add_products(Wholes sums, Wholes weights, Wholes x) { return _mm512_dpbusd_epi32(sums, weights, x); }
#else
constexpr int SPREAD = 2, OFFSET = 0;  // as 16-bit pairs: the first with the third, the second with the fourth

__m256i spread_weights(__m256i fours, int n) { return _mm256_srai_epi16(n ? fours : _mm256_slli_epi16(fours, 8), 8); }
void spread_inputs(__m256i words, int32_t *to) {
    *reinterpret_cast<__m256i_u *>(to) = _mm256_shufflehi_epi16(_mm256_shufflelo_epi16(words, 0xd8), 0xd8);
}
Wholes add_products(Wholes sums, Wholes weights, Wholes x) { return _mm256_add_epi32(sums, _mm256_madd_epi16(weights, x)); }
#endif
constexpr int STEPS = BLOCK / 4 * SPREAD;

struct Stored {  // Q8_0
    ggml_fp16_t scale;
    int8_t values[BLOCK];
};

struct Input {
    int32_t steps[STEPS];
    int32_t start;  // takes the weights' offset out of the sum
    float scale;
};

struct Panel {
    Wholes steps[STEPS][2];
    Floats scales[2];
};

constexpr int64_t MAX_INPUTS = 1 << 20;
Input inputs[MAX_INPUTS];  // shared by the threads; pages that are never touched cost nothing

void round_input(const float *from, Input &to) {
    __m256 x[4], top = _mm256_setzero_ps();
    for (int n = 0; n < 4; n++) {
        x[n] = _mm256_loadu_ps(from + 8 * n);
        top = _mm256_max_ps(top, _mm256_andnot_ps(_mm256_set1_ps(-0.0f), x[n]));
    }
    const float most = largest(top);
    to.scale = _cvtsh_ss(_cvtss_sh(most / 127, 0));
    const float factor = most != 0 ? 127 / most : 0;
    __m256i sum = _mm256_setzero_si256();
    for (int n = 0; n < 4; n += 2) {
        const __m256i a = _mm256_cvtps_epi32(x[n] * factor), b = _mm256_cvtps_epi32(x[n + 1] * factor);
        spread_inputs(_mm256_permute4x64_epi64(_mm256_packs_epi32(a, b), 0xd8), to.steps + 2 * SPREAD * n);
        sum = _mm256_add_epi32(sum, _mm256_add_epi32(a, b));
    }
    sum = _mm256_hadd_epi32(sum, sum);
    sum = _mm256_hadd_epi32(sum, sum);
    to.start = -OFFSET * (_mm256_extract_epi32(sum, 0) + _mm256_extract_epi32(sum, 4));
}

// Fetches the next panel's weights a little at a time, so that memory and arithmetic overlap.
struct Ahead {
    const char *next, *end;

    void step(int lines) {
        for (; lines && next < end; lines--, next += 64) _mm_prefetch(next, _MM_HINT_T1);
    }
};

void fill_panel(const Stored *rows, int blocks, Panel *panel, Ahead &ahead, int lines) {
    for (int eight = 0; eight < ROWS / 8; eight++, rows += 8 * blocks) {
        for (int block = 0; block < blocks; block++) {
            ahead.step(lines);
            const auto row = [&](int n) -> const Stored & { return rows[n * blocks + block]; };
            for (int part = 0; part < 2; part++) {
                const auto bytes = [&](int n) { return reinterpret_cast<const float *>(row(n).values + 16 * part); };
                __m256 fours[4];
                for (int n = 0; n < 4; n++) fours[n] = _mm256_loadu2_m128(bytes(n + 4), bytes(n));
                transpose_halves(fours);
                for (int n = 0; n < 4 * SPREAD; n++) {
                    eights(panel[block].steps[4 * SPREAD * part + n])[eight] =
                        __m256(spread_weights(__m256i(fours[n / SPREAD]), n % SPREAD));
                }
            }
            eights(panel[block].scales)[eight] =
                _mm256_cvtph_ps(_mm_setr_epi16(row(0).scale, row(1).scale, row(2).scale, row(3).scale,
                                               row(4).scale, row(5).scale, row(6).scale, row(7).scale));
        }
    }
}

template <int COUNT>
void multiply(const Panel *panel, int blocks, const Input *tokens, float *out, int64_t stride, Ahead &ahead) {
    Floats totals[COUNT][2] = {};
    for (int block = 0; block < blocks; block++) {
        ahead.step(3);
        Wholes sums[COUNT][2];
        for (int t = 0; t < COUNT; t++) sums[t][0] = sums[t][1] = WIDE(set1_epi32)(OFFSET ? tokens[t * blocks + block].start : 0);
#pragma GCC unroll 16
        for (int step = 0; step < STEPS; step++) {
            for (int t = 0; t < COUNT; t++) {
                const Wholes x = WIDE(set1_epi32)(tokens[t * blocks + block].steps[step]);
                for (int half = 0; half < 2; half++) {
                    sums[t][half] = add_products(sums[t][half], panel[block].steps[step][half], x);
                    asm volatile("" : "+v"(sums[t][half]));  // or the compiler reorders the sums and runs out of registers
                }
            }
        }
        for (int t = 0; t < COUNT; t++) {
            for (int half = 0; half < 2; half++) {
                const Floats scale = panel[block].scales[half] * tokens[t * blocks + block].scale;
                totals[t][half] = WIDE(fmadd_ps)(WIDE(cvtepi32_ps)(sums[t][half]), scale, totals[t][half]);
            }
        }
    }
    for (int t = 0; t < COUNT; t++) std::memcpy(out + t * stride, totals[t], sizeof totals[t]);
}

bool is_ours(const ggml_tensor *weights, const ggml_tensor *tokens, const ggml_tensor *out) {
    return weights->type == GGML_TYPE_Q8_0 && ggml_is_matrix(weights) && ggml_is_contiguous(weights) &&
           weights->ne[1] % ROWS == 0 && tokens->type == GGML_TYPE_F32 && ggml_is_contiguous(tokens) &&
           ggml_nelements(tokens) / BLOCK <= MAX_INPUTS && ggml_is_contiguous(out);
}

}  // namespace

extern "C" void ggml_compute_forward_mul_mat(const Thread *thread, ggml_tensor *out) {
    static const Operation theirs = original(__func__);
    const ggml_tensor *weights = out->src[0], *tokens = out->src[1];
    if (!is_ours(weights, tokens, out)) return theirs(thread, out);

    const int blocks = weights->ne[0] / BLOCK, rows = weights->ne[1], count = ggml_nrows(tokens);
    const int64_t all = int64_t{count} * blocks;
    for (int64_t n = all * thread->index / thread->count; n < all * (thread->index + 1) / thread->count; n++) {
        round_input(at<float>(tokens, 0) + n * BLOCK, inputs[n]);
    }

    static thread_local std::vector<Panel> room;
    if (room.size() < size_t(blocks)) room.resize(blocks);
    Panel *panel = room.data();
    constexpr decltype(&multiply<1>) BY_COUNT[TOKENS] = {multiply<1>, multiply<2>, multiply<3>, multiply<4>};
    const int job_rows = ((rows / ROWS - 1) / (JOBS_A_THREAD * thread->count) + 1) * ROWS;
    const int row_jobs = (rows + job_rows - 1) / job_rows;
    share_out(thread, row_jobs * ((count + TOKENS_A_JOB - 1) / TOKENS_A_JOB), [&](int job) {
        const int first_row = job % row_jobs * job_rows, first_token = job / row_jobs * TOKENS_A_JOB;
        for (int row = first_row; row < std::min(rows, first_row + job_rows); row += ROWS) {
            Ahead ahead{at<char>(weights, row + ROWS), at<char>(weights, std::min(rows, row + 2 * ROWS))};
            fill_panel(at<Stored>(weights, row), blocks, panel, ahead, count <= 2 * TOKENS ? 4 : 1);
            for (int t = first_token; t < std::min(count, first_token + TOKENS_A_JOB); t += TOKENS) {
                float *to = at<float>(out, 0) + int64_t{t} * rows + row;
                BY_COUNT[std::min(TOKENS, count - t) - 1](panel, blocks, inputs + t * blocks, to, rows, ahead);
            }
        }
    });
}
