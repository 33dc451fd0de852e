// Package simd holds the loops that embedding and searching by meaning spend their time in. They are plain C,
// which the compiler turns into vector instructions; a build without cgo uses the Go versions, about ten times slower.
package simd

import "math"

// Tile is what the row counts given to Products must be a multiple of.
const Tile = 4

func productsGo(out []int32, a, b []int16, width int) {
	for i, rows := 0, len(b)/width; i < len(out); i++ {
		out[i] = dot(a[i/rows*width:][:width], b[i%rows*width:][:width])
	}
}

func scanGo(out []int32, rows, query []int8) {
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

func multiplyGo(out, a, b []float32, inner int) {
	clear(out)
	columns := len(b) / inner
	for i, x := range a {
		row := out[i/inner*columns:][:columns]
		for j, y := range b[i%inner*columns:][:columns] {
			row[j] += x * y
		}
	}
}

func quantiseGo(out []int16, values []float32, limit float32) float32 {
	largest := float32(1e-20)
	for _, x := range values {
		largest = max(largest, x, -x)
	}
	for i, x := range values {
		out[i] = int16(math.Round(float64(x * (limit / largest))))
	}
	return largest / limit
}
