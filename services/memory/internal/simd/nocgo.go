//go:build !cgo

package simd

import "math"

// Products sets out[i][j] to the dot product of row i of a and row j of b.
func Products(out []int32, a, b []int16, width int) {
	for i, rows := 0, len(b)/width; i < len(out); i++ {
		out[i] = dot(a[i/rows*width:][:width], b[i%rows*width:][:width])
	}
}

// Scan sets out[i] to the dot product of row i and the query.
func Scan(out []int32, rows, query []int8) {
	for i := range out {
		out[i] = dot(rows[i*len(query):][:len(query)], query)
	}
}

func dot[N int8 | int16](a, b []N) (sum int32) {
	for i, x := range a {
		sum += int32(x) * int32(b[i])
	}
	return sum
}

// Multiply sets out to the matrix product of a, which has inner columns, and b.
func Multiply(out, a, b []float32, inner int) {
	clear(out)
	columns := len(b) / inner
	for i, x := range a {
		row := out[i/inner*columns:][:columns]
		for j, y := range b[i%inner*columns:][:columns] {
			row[j] += x * y
		}
	}
}

// Quantise rounds values to integers whose largest magnitude is limit, and returns what 1 then stands for.
func Quantise(out []int16, values []float32, limit float32) float32 {
	largest := float32(1e-20)
	for _, x := range values {
		largest = max(largest, x, -x)
	}
	for i, x := range values {
		out[i] = int16(math.Round(float64(x * (limit / largest))))
	}
	return largest / limit
}
