package bert

import (
	"math"
	"slices"
	"sync"

	"github.com/houle-dev/houle/services/memory/internal/simd"
)

func resize[T any](s []T, size int) []T { return slices.Grow(s[:0], size)[:size] }

// quantised is a matrix of integers with a scale for each row, padded to whole tiles.
type quantised struct {
	values []int16
	scales []float32
	width  int
}

func (q *quantised) set(values []float32, width int) {
	rows := len(values) / width
	q.width, q.scales = width, resize(q.scales, rows)
	q.values = resize(q.values, (rows+simd.Tile-1)/simd.Tile*simd.Tile*width)
	clear(q.values[len(values):])
	// The largest magnitude at which two rows' product cannot overflow.
	limit := min(float32(math.Sqrt(math.MaxInt32/float64(width)))-1, math.MaxInt16)
	for i := range rows {
		q.scales[i] = simd.Quantise(q.values[i*width:][:width], values[i*width:][:width], limit)
	}
}

type linear struct {
	weights quantised
	bias    []float32
}

// apply maps the scratch's input into out, which it resizes.
func (l *linear) apply(out []float32, s *scratch) []float32 {
	in, size := &s.input, len(l.bias)
	s.products, out = resize(s.products, len(in.values)/in.width*size), resize(out, len(in.scales)*size)
	simd.Products(s.products, in.values, l.weights.values, in.width)
	for i, scale := range in.scales {
		row, products, scales := out[i*size:][:size], s.products[i*size:][:size], l.weights.scales[:size]
		for j, bias := range l.bias {
			row[j] = float32(products[j])*scale*scales[j] + bias
		}
	}
	return out
}

type layerNorm struct {
	gain, bias []float32
	epsilon    float32
}

// addAndApply adds to each row of state, then normalises it.
func (n layerNorm) addAndApply(state, added []float32) {
	width := len(n.gain)
	for from := 0; from < len(state); from += width {
		row, sum, squares := state[from:][:width], 0.0, 0.0
		for j, x := range added[from:][:width] {
			row[j] += x
			sum, squares = sum+float64(row[j]), squares+float64(row[j]*row[j])
		}
		mean := sum / float64(width)
		scale := float32(1 / math.Sqrt(max(squares/float64(width)-mean*mean, 0)+float64(n.epsilon)))
		for j, x := range row {
			row[j] = (x-float32(mean))*scale*n.gain[j] + n.bias[j]
		}
	}
}

// curve is a function sampled from -reach to reach, since calling it would cost as much as the rest of a layer.
type curve [2*reach*steps + 2]float32

const reach, steps = 16, 64

func sample(f func(float64) float64) func() *curve {
	return sync.OnceValue(func() *curve {
		var c curve
		for i := range c {
			c[i] = float32(f(float64(i)/steps - reach))
		}
		return &c
	})
}

func (c *curve) at(x float32) float32 {
	position := (x + reach) * steps
	if !(position > 0) {
		return c[0]
	}
	if position > 2*reach*steps {
		return c[2*reach*steps]
	}
	i := int(position)
	return c[i] + (c[i+1]-c[i])*(position-float32(i))
}

var (
	exponential  = sample(math.Exp)
	normalChance = sample(func(x float64) float64 { return (1 + math.Erf(x/math.Sqrt2)) / 2 })
)

func gelu(values []float32) {
	chance := normalChance()
	for i, x := range values {
		values[i] = x * chance.at(x)
	}
}

func softmax(values []float32, scale float32) {
	exp, top, sum := exponential(), slices.Max(values), float32(0)
	for i, x := range values {
		values[i] = exp.at((x - top) * scale)
		sum += values[i]
	}
	for i := range values {
		values[i] *= 1 / sum
	}
}
