// Attention over an f16 cache, a tile of keys at a time. The heads that share their keys read them once,
// and a sequence pays only for its own length.

#include "shared.h"

namespace {

constexpr int WIDTH = 4, TILE = WIDTH * LANES, ROWS = 3, ROWS_A_JOB = 48, MAX_HEAD = 256;
constexpr ggml_fp16_t HIDDEN = 0xfc00;  // minus infinity, in the mask
constexpr float LOG2_E = 1.44269504f;

struct Row {  // one head of one token
    alignas(Floats) float query[MAX_HEAD], mixed[MAX_HEAD], weights[TILE];
    Floats sum;  // of the weights so far
    float peak;  // the highest score so far, to which they are relative
    const ggml_fp16_t *mask;
};

// For x <= 0, within 2e-7; exactly 0 for minus infinity.
Floats power_of_two(Floats x) {
    x = WIDE(max_ps)(WIDE(set1_ps)(-127), x);
    const Wholes whole = WIDE(cvtps_epi32)(x);
    const Floats rest = x - WIDE(cvtepi32_ps)(whole);
    Floats y = WIDE(set1_ps)(1.54035304e-4f);
    for (float term : {1.33335581e-3f, 9.61812911e-3f, 5.55041087e-2f, 0.240226507f, 0.693147181f, 1.0f}) {
        y = WIDE(fmadd_ps)(y, rest, WIDE(set1_ps)(term));
    }
    return y * Floats(WIDE(slli_epi32)(WIDE(add_epi32)(whole, WIDE(set1_epi32)(127)), 23));
}

// Fetches the next tile a line at a time, so that memory and arithmetic overlap.
struct Ahead {
    const char *keys, *values, *end;

    void step() {
        if (keys >= end) return;
        _mm_prefetch(keys, _MM_HINT_T1);
        _mm_prefetch(values, _MM_HINT_T1);
        keys += 64, values += 64;
    }
};

// Adds to three rows of TILE values the product of three vectors and a `depth` x TILE matrix.
template <typename Left, typename Out>
[[gnu::always_inline]] inline void accumulate(Left left, const Floats *matrix, int depth, Out out, Ahead &ahead) {
    Floats sums[ROWS][WIDTH];
    for (int r = 0; r < ROWS; r++)
        for (int n = 0; n < WIDTH; n++) sums[r][n] = WIDE(load_ps)(out(r) + LANES * n);
    for (int d = 0; d < depth; d++, matrix += WIDTH) {
        if (d * TILE % 64 == 0) ahead.step();
        for (int n = 0; n < WIDTH; n++) {
            Floats x = matrix[n];
            asm("" : "+v"(x));  // or the compiler loads it for each row
            for (int r = 0; r < ROWS; r++) sums[r][n] = WIDE(fmadd_ps)(WIDE(set1_ps)(left(r)[d]), x, sums[r][n]);
        }
    }
    for (int r = 0; r < ROWS; r++)
        for (int n = 0; n < WIDTH; n++) WIDE(store_ps)(out(r) + LANES * n, sums[r][n]);
}

// Turns a row's scores for one tile into weights: the softmax, kept up as the tiles go by.
void weigh(Row &row, int size) {
    Floats *scores = reinterpret_cast<Floats *>(row.weights);
    const float peak = largest(WIDE(max_ps)(WIDE(max_ps)(scores[0], scores[1]), WIDE(max_ps)(scores[2], scores[3])));
    if (peak > row.peak) {
        const Floats shrink = power_of_two(WIDE(set1_ps)(row.peak - peak));
        for (int d = 0; d < size; d += LANES) WIDE(store_ps)(row.mixed + d, WIDE(load_ps)(row.mixed + d) * shrink);
        row.sum *= shrink;
        row.peak = peak;
    }
    for (int n = 0; n < WIDTH; n++) row.sum += scores[n] = power_of_two(scores[n] - row.peak);
}

// The keys and the values of one sequence, from some head on. Strides are in values.
struct Cache {
    const ggml_fp16_t *keys, *values;
    int64_t stride, head_stride;
    int size;

    Ahead tile(int first) const {
        const auto bytes = [&](const ggml_fp16_t *from, int n) { return reinterpret_cast<const char *>(from + n * stride); };
        return {bytes(keys, first), bytes(values, first), bytes(keys, first + TILE)};
    }

    void read_keys(int head, int first, Floats *to) const {  // as `size` x TILE
        for (int n = 0; n < TILE / 8; n++) {
            const ggml_fp16_t *from = keys + head * head_stride + (first + 8 * n) * stride;
            for (int d = 0; d < size; d += 8) {
                __m256 low[4], high[4];
                for (int k = 0; k < 4; k++) {
                    const __m128i a = _mm_loadu_si128(reinterpret_cast<const __m128i *>(from + k * stride + d));
                    const __m128i b = _mm_loadu_si128(reinterpret_cast<const __m128i *>(from + (k + 4) * stride + d));
                    low[k] = _mm256_cvtph_ps(_mm_unpacklo_epi64(a, b));
                    high[k] = _mm256_cvtph_ps(_mm_unpackhi_epi64(a, b));
                }
                transpose_halves(low);
                transpose_halves(high);
                for (int k = 0; k < 4; k++) {
                    eights(to + (d + k) * WIDTH)[n] = low[k];
                    eights(to + (d + k + 4) * WIDTH)[n] = high[k];
                }
            }
        }
    }

    void read_values(int head, int first, Floats *to) const {  // as squares of TILE x TILE
        for (int k = 0; k < TILE; k++) {
            for (int d = 0; d < size; d += TILE) {
                const ggml_fp16_t *from = values + head * head_stride + (first + k) * stride + d;
                for (int n = 0; n < WIDTH; n++) to[(d + k) * WIDTH + n] = load_halves(from + LANES * n);
            }
        }
    }
};

bool sees(const Row &row, int first) {
    ggml_fp16_t seen = 0;
    for (int k = 0; k < TILE; k++) seen |= row.mask[first + k] ^ HIDDEN;
    return seen;
}

// `rows` holds `count` rows for each of `heads` adjacent key heads, whose cache is then read in memory order.
void attend(Row *rows, int count, int heads, const Cache &cache, int length) {
    Floats keys[MAX_HEAD * WIDTH], values[MAX_HEAD * WIDTH];
    for (int first = 0; first < length; first += TILE) {
        if (std::none_of(rows, rows + count, [&](const Row &row) { return sees(row, first); })) continue;
        Ahead ahead = cache.tile(first + TILE);
        for (int head = 0; head < heads; head++) {
            cache.read_keys(head, first, keys);
            cache.read_values(head, first, values);
            for (Row *row = rows + head * count; row < rows + (head + 1) * count; row += ROWS) {
                for (int r = 0; r < ROWS; r++)
                    for (int k = 0; k < TILE; k += LANES)
                        WIDE(store_ps)(row[r].weights + k, load_halves(row[r].mask + first + k) * LOG2_E);
                const auto weights = [&](int r) { return row[r].weights; };
                accumulate([&](int r) { return row[r].query; }, keys, cache.size, weights, ahead);
                for (int r = 0; r < ROWS; r++) weigh(row[r], cache.size);
                for (int d = 0; d < cache.size; d += TILE) {
                    accumulate(weights, values + d * WIDTH, TILE, [&](int r) { return row[r].mixed + d; }, ahead);
                }
            }
        }
    }
}

int padded(int rows) { return (rows + ROWS - 1) / ROWS * ROWS; }

struct Settings {
    float scale, position_bias, cap;
};

bool is_ours(const ggml_tensor *out, const Settings &settings) {
    const ggml_tensor *q = out->src[0], *k = out->src[1], *v = out->src[2], *mask = out->src[3];
    const bool plain = !settings.position_bias && !settings.cap && !out->src[4] && !out->src[5];
    return plain && q->type == GGML_TYPE_F32 && k->type == GGML_TYPE_F16 && v->type == GGML_TYPE_F16 &&
           ggml_are_same_shape(k, v) && ggml_are_same_stride(k, v) &&
           k->ne[0] % TILE == 0 && k->ne[0] <= MAX_HEAD && k->ne[1] % TILE == 0 &&
           k->ne[3] == q->ne[3] && mask && mask->ne[2] == 1 && mask->ne[3] == q->ne[3];
}

}  // namespace

extern "C" void ggml_compute_forward_flash_attn_ext(const Thread *thread, ggml_tensor *out) {
    static const Operation theirs = original(__func__);
    Settings settings;
    std::memcpy(&settings, out->op_params, sizeof settings);
    if (!is_ours(out, settings)) return theirs(thread, out);

    const ggml_tensor *q = out->src[0], *k = out->src[1], *v = out->src[2], *mask = out->src[3];
    const int size = k->ne[0], key_heads = k->ne[2], sharing = q->ne[2] / key_heads, all = q->ne[1] * sharing;
    const int parts = (all + ROWS_A_JOB - 1) / ROWS_A_JOB, most = padded(std::min(all, ROWS_A_JOB));
    int heads = key_heads;  // a job takes as many as fit, while that leaves work for every thread
    const auto jobs = [&] { return parts * (key_heads / heads) * q->ne[3]; };
    while (heads > 1 && (key_heads % heads || heads * most > ROWS_A_JOB || jobs() < 2 * thread->count - 1)) heads--;

    share_out(thread, jobs(), [&](int job) {
        const int first = job % parts * ROWS_A_JOB, real = std::min(ROWS_A_JOB, all - first), count = padded(real);
        const int key_head = job / parts * heads % key_heads, sequence = job / parts * heads / key_heads;
        const auto place = [&](int r) { return first + std::min(r % count, real - 1); };  // padding repeats the last
        const auto token = [&](int r) { return place(r) / sharing; };
        const auto head = [&](int r) { return (key_head + r / count) * sharing + place(r) % sharing; };

        Row rows[ROWS_A_JOB];
        for (int r = 0; r < heads * count; r++) {
            const float *query = at<float>(q, token(r), head(r), sequence);
            for (int d = 0; d < size; d++) rows[r].query[d] = query[d] * (settings.scale * LOG2_E);
            std::fill_n(rows[r].mixed, size, 0.0f);
            rows[r].sum = WIDE(setzero_ps)();
            rows[r].peak = -1e30f;
            rows[r].mask = at<ggml_fp16_t>(mask, token(r), 0, sequence);
        }
        const Cache cache{at<ggml_fp16_t>(k, 0, key_head, sequence), at<ggml_fp16_t>(v, 0, key_head, sequence),
                          int64_t(k->nb[1] / 2), int64_t(k->nb[2] / 2), size};
        attend(rows, count, heads, cache, k->ne[1]);
        for (int r = 0; r < heads * count; r++) {
            float sum = 0, *to = at<float>(out, head(r), token(r), sequence);
            for (int n = 0; n < LANES; n++) sum += rows[r].sum[n];
            for (int d = 0; d < size; d++) to[d] = sum != 0 ? rows[r].mixed[d] / sum : 0;
        }
    });
}
