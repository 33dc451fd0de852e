//go:build cgo

package simd

/*
#cgo CFLAGS: -O3
#include <stdint.h>

// Each loop is compiled twice on x86, whose baseline lacks the wide instructions, and chosen as it runs.
#if defined(__x86_64__)
#define WIDE __attribute__((target("avx2,fma")))
#define HAS_WIDE (__builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma"))
#else
#define WIDE
#define HAS_WIDE 0
#endif
#define KERNEL(name, params, args) \
	static inline __attribute__((always_inline)) void name##_body params; \
	static WIDE void name##_wide params { name##_body args; } \
	static void name params { if (HAS_WIDE) name##_wide args; else name##_body args; } \
	static inline __attribute__((always_inline)) void name##_body params

// Four rows of a meet two of b at a time, so that each value loaded is used more than once.
KERNEL(products, (int32_t *out, const int16_t *a, const int16_t *b, long m, long n, long width), (out, a, b, m, n, width)) {
	for (long j = 0; j < n; j += 2) {
		for (long i = 0; i < m; i += 4) {
			const int16_t *x = a + i*width, *y = b + j*width;
			int32_t sums[4][2] = {{0}};
			for (long k = 0; k < width; k++)
				for (int r = 0; r < 4; r++)
					for (int c = 0; c < 2; c++) sums[r][c] += x[r*width+k] * y[c*width+k];
			for (int r = 0; r < 4; r++)
				for (int c = 0; c < 2; c++) out[(i+r)*n+j+c] = sums[r][c];
		}
	}
}

KERNEL(scan, (int32_t *out, const int8_t *rows, const int8_t *query, long n, long width), (out, rows, query, n, width)) {
	for (long i = 0; i < n; i++) {
		int32_t sum = 0;
		for (long k = 0; k < width; k++) sum += rows[i*width+k] * query[k];
		out[i] = sum;
	}
}

KERNEL(multiply, (float *restrict out, const float *a, const float *b, long m, long n, long inner), (out, a, b, m, n, inner)) {
	for (long i = 0; i < m; i++)
		for (long k = 0; k < inner; k++)
			for (long j = 0; j < n; j++) out[i*n+j] += a[i*inner+k] * b[k*n+j];
}

KERNEL(quantise, (int16_t *out, float *scale, const float *values, long n, float limit), (out, scale, values, n, limit)) {
	// Magnitudes compare as their bits do, and the compiler will only vectorise the comparison of integers.
	union { float value; int32_t bits; } largest = {1e-20f};
	int32_t top = largest.bits;
	for (long i = 0; i < n; i++) {
		int32_t bits;
		__builtin_memcpy(&bits, values + i, sizeof bits);
		bits &= 0x7fffffff;
		top = bits > top ? bits : top;
	}
	largest.bits = top;
	float factor = limit / largest.value;
	for (long i = 0; i < n; i++) out[i] = (int32_t)(values[i] * factor + __builtin_copysignf(0.5f, values[i]));
	*scale = largest.value / limit;
}
*/
import "C"

// Products sets out[i][j] to the dot product of row i of a and row j of b.
func Products(out []int32, a, b []int16, width int) {
	m, n := len(a)/width, len(b)/width
	if m%Tile != 0 || n%Tile != 0 || len(out) != m*n {
		panic("simd: mismatched matrices")
	}
	C.products((*C.int32_t)(&out[0]), (*C.int16_t)(&a[0]), (*C.int16_t)(&b[0]), C.long(m), C.long(n), C.long(width))
}

// Scan sets out[i] to the dot product of row i and the query.
func Scan(out []int32, rows, query []int8) {
	_ = rows[len(out)*len(query)-1]
	C.scan((*C.int32_t)(&out[0]), (*C.int8_t)(&rows[0]), (*C.int8_t)(&query[0]), C.long(len(out)), C.long(len(query)))
}

// Multiply sets out to the matrix product of a, which has inner columns, and b.
func Multiply(out, a, b []float32, inner int) {
	m, n := len(a)/inner, len(b)/inner
	clear(out[:m*n])
	C.multiply((*C.float)(&out[0]), (*C.float)(&a[0]), (*C.float)(&b[0]), C.long(m), C.long(n), C.long(inner))
}

// Quantise rounds values to integers whose largest magnitude is limit, and returns what 1 then stands for.
func Quantise(out []int16, values []float32, limit float32) float32 {
	var scale C.float
	C.quantise((*C.int16_t)(&out[:len(values)][0]), &scale, (*C.float)(&values[0]), C.long(len(values)), C.float(limit))
	return float32(scale)
}
