//go:build !cgo

package simd

// Products sets out[i][j] to the dot product of row i of a and row j of b.
func Products(out []int32, a, b []int16, width int) { productsGo(out, a, b, width) }

// Scan sets out[i] to the dot product of row i and the query.
func Scan(out []int32, rows, query []int8) { scanGo(out, rows, query) }

// Multiply sets out to the matrix product of a, which has inner columns, and b.
func Multiply(out, a, b []float32, inner int) { multiplyGo(out, a, b, inner) }

// Quantise rounds values to integers whose largest magnitude is limit, and returns what 1 then stands for.
func Quantise(out []int16, values []float32, limit float32) float32 {
	return quantiseGo(out, values, limit)
}
