package recall

import (
	"math"

	houlev1 "github.com/houle-dev/houle/proto/houle/v1"
	"github.com/houle-dev/houle/services/memory/internal/simd"
)

// Vector is a text's meaning. Only its direction counts, so a byte for each dimension is enough.
type Vector = []int8

// Cosine says how alike two meanings are, up to 1. It is 0 if one is missing.
func Cosine(a, b Vector) float32 {
	if len(a) == 0 || len(a) != len(b) {
		return 0
	}
	return dot(a, b) / (norm(a) * norm(b))
}

func dot(a, b Vector) float32 {
	var product [1]int32
	simd.Scan(product[:], a, b)
	return float32(product[0])
}

func norm(v Vector) float32 { return max(1, float32(math.Sqrt(float64(dot(v, v))))) }

// SetVector gives a note its meaning, unless its text has changed since the digest was taken.
func (x *Index) SetVector(id string, digest int64, vector Vector) {
	slot, ok := x.slots[id]
	if !ok || Digest(x.entries[slot].note) != digest || len(vector) == 0 {
		return
	}
	if len(vector) != x.width { // the first vector, or an endpoint that now serves another model under the same name
		x.width, x.vectors, x.embedded = len(vector), nil, 0
		for i := range x.entries {
			x.entries[i].norm = 0
		}
	}
	if missing := int(slot+1)*x.width - len(x.vectors); missing > 0 {
		x.vectors = append(x.vectors, make([]int8, missing)...)
	}
	copy(x.vectors[int(slot)*x.width:], vector)
	if x.entries[slot].norm == 0 {
		x.embedded++
	}
	x.entries[slot].norm = norm(vector)
}

func (x *Index) vector(slot int32) Vector {
	if x.entries[slot].norm == 0 {
		return nil
	}
	return x.vectors[int(slot)*x.width:][:x.width]
}

// Embedded counts the notes that have a vector.
func (x *Index) Embedded() int { return x.embedded }

// Unembedded returns some notes that lack a vector: knowledge before history, the latest added first.
func (x *Index) Unembedded(most int) (found []*houlev1.Note) {
	for _, lasting := range []bool{true, false} {
		for i := len(x.entries) - 1; i >= 0 && len(found) < most && x.embedded < x.Len(); i-- {
			if e := &x.entries[i]; e.note != nil && e.norm == 0 && e.lasting == lasting {
				found = append(found, e.note)
			}
		}
	}
	return found
}

// matchMeaning scores how far each note's cosine lies above what unrelated texts reach.
func (s *search) matchMeaning() {
	if len(s.Vector) != s.width || s.embedded == 0 {
		return
	}
	products, length := make([]int32, len(s.vectors)/s.width), norm(s.Vector)
	simd.Scan(products, s.vectors, s.Vector)
	for slot, product := range products {
		if e := &s.entries[slot]; e.norm > 0 && s.visible(e) {
			weight := float32(meaningWeight)
			if e.lasting {
				weight = knowledgeMeaning
			}
			s.signals[slot].meaning = weight * max(0, (float32(product)/(e.norm*length)-unrelated)/(1-unrelated))
		}
	}
}
